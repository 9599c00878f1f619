#' Read and write tables
#'
#' `tfio_read()` opens Parquet, CSV, JSON, Arrow, ORC, Avro, HDF5, NumPy and other files as one
#' dataset of rows. `from_parquet()` and `from_csv()` are the same with the format fixed.
#'
#' @param urls Files, folders or globs, on disk or in any store.
#' @param format By default, the files tell; when writing, the name.
#' @param columns The names to read.
#' @param filter The rows to keep, as in `"age >= 18 and city == 'Lima'"`.
#' @param label Columns to split off, which makes each element `(features, label)` for Keras.
#' @param ... Further arguments of Python's `tfio.read` or `tfio.write`, such as `delimiter = ";"`,
#'   `dtypes = list(id = "string")` or `overwrite = TRUE`.
#' @param dataset The dataset to write.
#' @param url Where to write it.
#' @return A dataset. `tfio_write()` returns the names of the files, invisibly.
#' @seealso [dataset_batch()], [tfio_value()]
#' @examplesIf tfio_available()
#' write.csv(mtcars, csv <- tempfile(fileext = ".csv"), row.names = FALSE)
#' from_csv(csv) |> tfio_write(parquet <- tempfile(fileext = ".parquet"))
#' tfio_read(parquet, columns = c("mpg", "cyl"), filter = "mpg > 30") |> as.data.frame()
#' @export
tfio_read <- function(urls, format = NULL, columns = NULL, filter = NULL, label = NULL, ...) {
  if (is.character(columns)) columns <- as.list(columns)
  arguments <- list(located(urls), format, columns, filter, label, ...)
  for (name in intersect(c("dtypes", "fill"), names(arguments))) {
    if (!is.null(arguments[[name]])) arguments[[name]] <- as.list(arguments[[name]])
  }
  masked <- if (is.null(arguments[["nulls"]])) {
    function() do.call(tfio$read, c(arguments, nulls = "mask"))
  }
  rows <- do.call(tfio$read, arguments)
  noted(rows, parts = c("features", label[1]), masked = masked, filled = names(arguments[["fill"]]))
}

#' @rdname tfio_read
#' @export
from_parquet <- function(urls, columns = NULL, ...) tfio_read(urls, "parquet", columns, ...)

#' @rdname tfio_read
#' @export
from_csv <- function(urls, columns = NULL, ...) tfio_read(urls, "csv", columns, ...)

#' @rdname tfio_read
#' @export
tfio_write <- function(dataset, url, format = NULL, ...) {
  arguments <- list(dataset, located(url), format, ...)
  if (is.null(arguments[["batched"]])) arguments$batched <- isTRUE(attr(dataset, "notes")$batched)
  invisible(do.call(tfio$write, arguments))
}

#' Read MNIST files
#'
#' Reads IDX files, plain or gzipped. `vignette("mnist", "tfio")` trains a model on them.
#'
#' @param images,labels Paths or URLs. Either may be left out.
#' @return A dataset of `(image, label)`, or of the one part that was named.
#' @examplesIf tfio_available()
#' writeBin(as.raw(c(0, 0, 8, 1, 0, 0, 0, 3, 7, 2, 1)), file <- tempfile())
#' from_mnist(labels = file) |> as.data.frame()
#' @export
from_mnist <- function(images = NULL, labels = NULL) {
  dataset <- tfio$IODataset$from_mnist(located(images), located(labels))
  noted(dataset, parts = c(if (!is.null(images)) "image", "label"))
}

# Paths as R's own functions take them.
located <- function(x) if (is.character(x) && !anyNA(x)) path.expand(as.vector(x)) else x
