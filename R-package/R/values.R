#' Bring data into R
#'
#' `as.data.frame()` collects a dataset as a table, and `dataset_collect()` as a list of elements.
#' `dataset_iterator()` gives them one at a time, and `tfio_value()` converts a tensor.
#'
#' Strings become character vectors; if any is not UTF-8 text, they become a list of raw vectors.
#' A tensor of rank 2 or more becomes an array with the same dimensions.
#'
#' In a data frame, a field `x` of a struct `s` is the column `s.x`. Vectors of one length make a
#' matrix column, and other shapes a list column. Dates and times are the numbers that the file
#' stores. A file's nulls are `NA`, unless `nulls` or `fill` says otherwise, or a function was
#' mapped or filtered over the rows: those see NaN, `""`, 0 or `FALSE`, as TensorFlow does. So does
#' a null inside a list of varying length, with a warning.
#'
#' @param x,dataset A dataset; for `tfio_value()`, a tensor or a list of them.
#' @param int64 What 64-bit integers become. Doubles are exact up to 2^53, and past that there is a
#'   warning.
#' @param batched Whether each element holds many rows. By default, if [dataset_batch()] made it so.
#' @param row.names,optional,... Ignored.
#' @return `dataset_iterator()` returns a function, which returns the next element or else `NULL`.
#' @examplesIf tfio_available()
#' write.csv(iris, file <- tempfile(fileext = ".csv"), row.names = FALSE)
#' from_csv(file) |> dataset_take(3) |> as.data.frame()
#' next_batch <- from_csv(file) |> dataset_batch(2) |> dataset_iterator()
#' next_batch()$Species
#' @export
tfio_value <- function(x, int64 = c("double", "character")) {
  int64 <- match.arg(int64)
  force(x)
  build(list(guarded(helper()$describe(x, int64))))[[1]]
}

#' @rdname tfio_value
#' @export
dataset_iterator <- function(dataset, int64 = c("double", "character")) {
  int64 <- match.arg(int64)
  force(dataset)
  python <- reticulate::import_builtins(convert = FALSE)
  iterator <- guarded(python$iter(dataset))
  function() {
    element <- guarded(python$`next`(iterator, NULL))
    if (inherits(element, "python.builtin.NoneType")) NULL else tfio_value(element, int64)
  }
}

#' @rdname tfio_value
#' @export
dataset_collect <- function(dataset, int64 = c("double", "character")) {
  check_finite(dataset)
  next_element <- dataset_iterator(dataset, int64)
  elements <- list()
  while (!is.null(element <- next_element())) elements[[length(elements) + 1]] <- element
  elements
}

#' @rdname tfio_value
#' @export
as.data.frame.tfio_dataset <- function(x, row.names = NULL, optional = FALSE, ...,
                                       int64 = c("double", "character"), batched = NULL) {
  int64 <- match.arg(int64)
  check_finite(x)
  notes <- attr(x, "notes")
  if (is.null(batched)) batched <- isTRUE(notes$batched)
  parts <- as.list(notes$parts)
  wanted <- unlist(helper()$column_names(x, parts))
  if (!is.null(notes$masked)) x <- notes$masked()
  columns <- build(guarded(helper()$columns(x, batched, parts, int64)))
  names(columns) <- unlist(helper()$column_names(x, parts))
  for (mask in setdiff(names(columns), wanted)) {
    name <- sub("_is_null$", "", mask)
    filled <- any(startsWith(paste0(name, "."), paste0(notes$filled, ".", recycle0 = TRUE)))
    if (name %in% wanted && !filled) {
      columns[[name]] <- with_na(columns[[name]], columns[[mask]], name)
    }
  }
  columns <- columns[names(columns) %in% wanted]
  structure(columns, class = "data.frame", row.names = .set_row_names(NROW(columns[[1]])))
}

with_na <- function(values, mask, name) {
  if (is.list(mask)) {
    return(Map(with_na, values, mask, name))
  }
  if (is.list(values) && is.null(dim(values))) {
    # The mask of a ragged column marks the row, and does not say which of its items is null.
    inside <- mask & lengths(values) > 0
    if (any(inside)) {
      text <- "Column '%s' has nulls inside its lists. They read as NaN, \"\", 0 or FALSE; see `fill`."
      warning(sprintf(text, name), call. = FALSE)
    }
    mask <- mask & !inside
  }
  values[mask] <- NA
  values
}

check_finite <- function(dataset) {
  if (tfio_value(adopt(dataset)$cardinality()) == -1) {
    fail("This dataset repeats for ever. Limit it with dataset_take().", "tfio_invalid")
  }
}

# Makes R values of what `describe` in inst/python/tfio_r.py returns.
build <- function(descriptions) {
  rounded <- FALSE
  one <- function(node) {
    if (node$kind == "list") {
      return(lapply(node$data, one))
    }
    if (node$kind == "bytes" && !length(node$dim)) {
      return(node$data[[1]])
    }
    rounded <<- rounded || node$kind == "rounded"
    value <- if (node$kind == "text") as.character(node$data) else node$data
    dim(value) <- if (length(node$dim) > 1) node$dim
    value
  }
  values <- lapply(descriptions, one)
  if (rounded) {
    warning("Integers past 2^53 were rounded. int64 = \"character\" keeps them.", call. = FALSE)
  }
  values
}
