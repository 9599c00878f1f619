#' Split, shuffle and mix datasets
#'
#' `dataset_split()` divides the rows in the same way in every epoch. `dataset_global_shuffle()`
#' shuffles all of them, even if they do not fit in memory. `tfio_mix()` takes rows from several
#' datasets in turn.
#'
#' @param dataset A dataset.
#' @param fractions The share of each side, adding up to 1. Its names name the sides.
#' @param by Names of columns, or a function of a row. Rows with the same values stay together.
#' @param stratify Given as `by` is. Each side gets its share of the rows of each value.
#' @param seed Another seed gives another split, order or mix.
#' @param datasets A list of datasets with the same columns.
#' @param weights A number for each dataset. By default they are equal.
#' @param ... Further arguments of the Python function, such as `stop = "all"` for a mix.
#' @return `dataset_split()` returns a list of datasets. The others return a dataset.
#' @seealso `vignette("preparing", "tfio")`
#' @examplesIf tfio_available()
#' write.csv(iris, file <- tempfile(fileext = ".csv"), row.names = FALSE)
#' sides <- tfio_read(file) |> dataset_split(c(train = 0.8, test = 0.2), stratify = "Species")
#' table(as.data.frame(sides$test)$Species)
#' @export
dataset_split <- function(dataset, fractions, by = NULL, stratify = NULL, seed = NULL) {
  picker <- function(x) if (is.function(x)) traceable(x) else x
  sides_of <- function(rows) {
    adopt(rows)$split(as.list(unname(fractions)), picker(by), picker(stratify), seed)
  }
  notes <- attr(dataset, "notes")
  sides <- Map(function(side, number) {
    masked <- if (!is.null(notes$masked)) function() sides_of(notes$masked())[[number]]
    noted(side, batched = notes$batched, parts = notes$parts, masked = masked, filled = notes$filled)
  }, sides_of(dataset), seq_along(fractions))
  names(sides) <- names(fractions)
  sides
}

#' @rdname dataset_split
#' @export
dataset_global_shuffle <- function(dataset, seed = NULL, ...) {
  same_rows(dataset, "global_shuffle", list(seed = seed, ...))
}

#' @rdname dataset_split
#' @export
tfio_mix <- function(datasets, weights = NULL, seed = NULL, ...) {
  mix <- function(parts) {
    tfio$mix(unname(parts), if (!is.null(weights)) as.list(unname(weights)), seed, ...)
  }
  all_notes <- lapply(datasets, attr, "notes")
  notes <- all_notes[[1]]
  markers <- lapply(all_notes, `[[`, "masked")
  # Nulls can be told from values only if every dataset still knows where its own are.
  masked <- if (!any(vapply(markers, is.null, TRUE))) function() mix(lapply(markers, \(f) f()))
  noted(
    mix(datasets),
    batched = notes$batched, parts = notes$parts, masked = masked, filled = notes$filled
  )
}
