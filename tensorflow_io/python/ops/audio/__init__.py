"""The ops and classes of `tfio.audio`."""
