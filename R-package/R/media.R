#' Audio
#'
#' `read_audio()` and `write_audio()` move a whole file. `from_audio()` is a dataset of one file's
#' samples, and `from_audio_files()` of one clip for each file.
#'
#' @param file A path or URL. When writing, it ends in wav, flac, ogg, opus, mp3 or m4a.
#' @param rate Samples a second. When reading, the rate to resample to.
#' @param channels How many channels to give.
#' @param samples Numbers from -1 to 1: a vector, or a matrix with a column for each channel. WAV and
#'   FLAC store them in 16 bits.
#' @param pattern Files, folders or globs.
#' @param ... Further arguments of the Python function, such as `duration_seconds` and `labels`.
#' @return `read_audio()` returns a list of `samples`, a matrix, and `rate`. `write_audio()` returns
#'   `file`, invisibly. The others return datasets.
#' @examplesIf tfio_available()
#' write_audio(sin(1:8000 / 5) / 2, 8000, file <- tempfile(fileext = ".flac"))
#' str(read_audio(file, rate = 16000))
#' @export
read_audio <- function(file, rate = NULL, channels = NULL) {
  contents <- tfio_import("tensorflow")$io$read_file(located(file))
  decoded <- tfio_value(tfio$audio$decode(contents, rate, channels))
  list(samples = decoded[[1]], rate = decoded[[2]])
}

#' @rdname read_audio
#' @export
write_audio <- function(samples, rate, file) {
  codecs <- c(wav = "wav", flac = "flac", ogg = "vorbis", opus = "opus", mp3 = "mp3", m4a = "aac")
  codec <- codecs[tolower(tools::file_ext(file))]
  if (is.na(codec)) {
    fail(paste("The name must end in one of", toString(names(codecs))), "tfio_invalid")
  }
  samples <- as.matrix(samples)
  if (!is.numeric(samples) || !isTRUE(all(abs(samples) <= 1))) {
    fail("The samples must be numbers from -1 to 1, with no NA.", "tfio_invalid")
  }
  tf <- tfio_import("tensorflow")
  tensor <- if (codec %in% c("wav", "flac")) {
    tf$cast(pmin(round(samples * 32768), 32767), "int16")
  } else {
    tf$cast(samples, "float32")
  }
  encode <- `$.tfio_object`(tfio$audio, paste0("encode_", codec))
  tf$io$write_file(located(file), encode(tensor, rate))
  invisible(file)
}

#' @rdname read_audio
#' @export
from_audio <- function(file) noted(tfio$IODataset$from_audio(located(file)), parts = "sample")

#' @rdname read_audio
#' @export
from_audio_files <- function(pattern, rate = NULL, channels = NULL, ...) {
  clips <- tfio$IODataset$from_audio_files(located(pattern), rate = rate, channels = channels, ...)
  noted(clips, parts = c("clip", "label"))
}

#' Video
#'
#' `read_video()` decodes frames into an array. `from_video()` is a dataset of one file's frames, and
#' `from_video_clips()` cuts many files into clips. Pixels are RGB, from 0 to 255.
#'
#' @param file A path or URL.
#' @param frames For `read_video()`, the numbers of the frames, from 1; by default all. For clips, how
#'   many frames each has.
#' @param size The `c(height, width)` to scale to.
#' @param pattern Files, folders or globs.
#' @param ... Further arguments of the Python function, such as `stride` and `labels`.
#' @return `read_video()` returns an array of frame, row, column and color. The others return
#'   datasets.
#' @examples
#' \dontrun{
#' plot(as.raster(read_video("film.mp4", frames = 1)[1, , , ], max = 255))
#' from_video_clips("videos", frames = 8, size = c(112, 112), labels = TRUE) |> dataset_batch(4)
#' }
#' @export
read_video <- function(file, frames = NULL, size = NULL) {
  video <- tfio$video$VideoIOTensor(located(file), size = size)
  if (is.null(frames)) {
    return(tfio_value(video$to_tensor()))
  }
  count <- video$`__len__`()
  if (!length(frames) || !is.numeric(frames) || !all(frames %in% seq_len(count))) {
    fail(sprintf("`frames` must be whole numbers from 1 to %d.", count), "tfio_invalid")
  }
  tfio_value(tfio_import("tensorflow")$stack(lapply(frames - 1, video$`__getitem__`)))
}

#' @rdname read_video
#' @export
from_video <- function(file) {
  noted(tfio$IODataset$from_ffmpeg(located(file), "v:0"), parts = "frame")
}

#' @rdname read_video
#' @export
from_video_clips <- function(pattern, frames = 16, size = NULL, ...) {
  clips <- tfio$IODataset$from_video_clips(located(pattern), frames = frames, size = size, ...)
  noted(clips, parts = c("clip", "label"))
}

#' A folder of pictures
#'
#' Reads each picture file as one row, whatever its format. Pixels are RGB, from 0 to 255.
#'
#' @param pattern Files, folders or globs.
#' @param size The `c(height, width)` to resize to. By default each picture keeps its own.
#' @param labels With `TRUE`, each row also has a label, from the name of its file's folder. Labels
#'   count from 0, as Keras expects, and `dataset$class_names` has their names.
#' @param ... Further arguments of the Python function, such as `crop = "random"` and `flip = TRUE`.
#' @return A dataset of pictures, or of `(image, label)`.
#' @examplesIf tfio_available()
#' dir.create(folder <- file.path(tempfile(), "grey"), recursive = TRUE)
#' writeLines(c("P2", "2 1", "255", "0 255"), file.path(folder, "a.pgm"))
#' from_image_files(dirname(folder), size = c(4, 4), labels = TRUE)$class_names
#' @export
from_image_files <- function(pattern, size = NULL, labels = FALSE, ...) {
  if (is.character(labels)) labels <- as.list(labels)
  pictures <- tfio$IODataset$from_image_files(located(pattern), size, labels = labels, ...)
  noted(pictures, parts = c("image", "label"))
}
