#' Transform a dataset
#'
#' Each takes a dataset first and returns another, so they chain with `|>`. The result is a
#' `tf.data.Dataset`, which Keras takes as it is.
#'
#' @param dataset A dataset.
#' @param batch_size The elements in a batch.
#' @param drop_remainder Whether to leave out a short last batch.
#' @param buffer_size How many elements to hold. For prefetching, -1 lets TensorFlow choose.
#' @param seed Makes the order repeatable.
#' @param count How many elements, or how many passes; `NULL` repeats for ever.
#' @param num_shards,index Keeps one of so many shards. As in TensorFlow, the first is 0.
#' @param map_func,predicate A function of tensors, which runs once to make a graph. It gets a row of
#'   a table as a named list, and a pair such as `(image, label)` as two arguments.
#' @param ... Further arguments of the Python method.
#' @return A dataset.
#' @examplesIf tfio_available()
#' write.csv(mtcars, file <- tempfile(fileext = ".csv"), row.names = FALSE)
#' from_csv(file) |>
#'   dataset_filter(\(car) car$cyl == 6) |>
#'   dataset_map(\(car) list(kilowatts = car$hp * 3 / 4)) |>
#'   as.data.frame()
#' @export
dataset_batch <- function(dataset, batch_size, drop_remainder = FALSE, ...) {
  result <- same_rows(dataset, "batch", list(batch_size, drop_remainder = drop_remainder, ...))
  attr(result, "notes")$batched <- TRUE
  result
}

#' @rdname dataset_batch
#' @export
dataset_shuffle <- function(dataset, buffer_size, seed = NULL, ...) {
  same_rows(dataset, "shuffle", list(buffer_size, seed = seed, ...))
}

#' @rdname dataset_batch
#' @export
dataset_take <- function(dataset, count) same_rows(dataset, "take", list(count))

#' @rdname dataset_batch
#' @export
dataset_skip <- function(dataset, count) same_rows(dataset, "skip", list(count))

#' @rdname dataset_batch
#' @export
dataset_repeat <- function(dataset, count = NULL) same_rows(dataset, "repeat", list(count))

#' @rdname dataset_batch
#' @export
dataset_shard <- function(dataset, num_shards, index) {
  same_rows(dataset, "shard", list(num_shards, index))
}

#' @rdname dataset_batch
#' @export
dataset_prefetch <- function(dataset, buffer_size = -1) {
  same_rows(dataset, "prefetch", list(buffer_size))
}

#' @rdname dataset_batch
#' @export
dataset_map <- function(dataset, map_func, ...) {
  noted(adopt(dataset)$map(traceable(map_func), ...), batched = attr(dataset, "notes")$batched)
}

#' @rdname dataset_batch
#' @export
dataset_filter <- function(dataset, predicate) {
  notes <- attr(dataset, "notes")
  noted(adopt(dataset)$filter(traceable(predicate)), batched = notes$batched, parts = notes$parts)
}

traceable <- function(f) {
  f <- match.fun(f)
  helper()$traceable(function(...) do.call(f, adopt(list(...))))
}

# What as.data.frame needs to know: whether elements are `batched`, the names of a tuple's `parts`,
# a function `masked` that makes the same dataset with its nulls marked, and the `filled` columns.
noted <- function(dataset, ...) {
  attr(dataset, "notes") <- list(...)
  dataset
}

same_rows <- function(dataset, method, arguments) {
  step <- function(rows) do.call(`$.tfio_object`(rows, method), arguments)
  notes <- attr(dataset, "notes")
  masked <- if (!is.null(notes$masked)) function() step(notes$masked())
  noted(
    step(dataset),
    batched = notes$batched, parts = notes$parts, masked = masked, filled = notes$filled
  )
}
