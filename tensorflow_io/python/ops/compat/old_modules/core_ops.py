"""The old library's raw ops have no counterpart, so importing them says what to use instead."""

raise ImportError(
    "This implementation of tensorflow-io has no core_ops, the old library's raw ops. Call the "
    "public function in place of each: tfio.audio.resample for io_audio_resample, "
    "tfio.image.decode_webp for io_decode_webp, tfio.IODataset.from_parquet or tfio.read for the "
    "Parquet ops, and so on. If core_ops was imported only to load the library, "
    "`import tensorflow_io` is enough."
)
