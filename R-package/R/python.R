#' The whole Python module
#'
#' `tfio` is the `tensorflow_io` module, for whatever has no R function of its own. `tfio_import()`
#' gives another module, such as Keras, the same manners. Python starts at the first use.
#'
#' Whole numbers reach Python as integers, so they need no `L`. An `array()` or `matrix()` keeps its
#' type, and a raw vector becomes bytes. Tensors stay tensors until [tfio_value()] converts them.
#'
#' @section Errors:
#' A Python exception becomes a condition of class `tfio_error`, and also of class
#' `tfio_not_found`, `tfio_exists`, `tfio_denied`, `tfio_unavailable` or `tfio_invalid` where one
#' fits. Its `python` field is the exception.
#'
#' @param name The name of a Python module.
#' @return `tfio_import()` returns the module.
#' @format NULL
#' @examplesIf tfio_available()
#' tfio$audio$resample(matrix(sin(1:800), ncol = 1), 16000, 8000) |> tfio_value() |> dim()
#' tryCatch(from_csv("absent.csv"), tfio_not_found = conditionMessage)
#' @export
tfio <- structure(list(), class = "tfio_module")

#' @rdname tfio
#' @export
tfio_import <- function(name) adopt(guarded(reticulate::import(name)))

#' @export
`$.tfio_module` <- function(x, name) {
  if (!tfio_available()) {
    fail("Python has no tensorflow_io package. Run tfio::install_tfio(), and restart R.")
  }
  `$.tfio_object`(tfio_import("tensorflow_io"), name)
}

#' @export
print.tfio_module <- function(x, ...) {
  cat("Module(tensorflow_io)\n")
  invisible(x)
}

#' @exportS3Method utils::.DollarNames
.DollarNames.tfio_module <- function(x, pattern = "") {
  grep(pattern, x$`__all__`, value = TRUE)
}

#' @export
`$.tfio_object` <- function(x, name) adopt(guarded(reticulate::py_to_r(
  reticulate::py_get_attr(x, name)
)))

operators <- c(
  "+" = "add", "-" = "sub", "*" = "mul", "/" = "truediv", "^" = "pow", "%%" = "mod",
  "%/%" = "floordiv", "==" = "eq", "!=" = "ne", "<" = "lt", "<=" = "le", ">" = "gt", ">=" = "ge",
  "&" = "and_", "|" = "or_"
)
unary_operators <- c("+" = "pos", "-" = "neg", "!" = "invert")

#' @export
Ops.tfio_object <- function(e1, e2) {
  module <- reticulate::import("operator")
  if (missing(e2)) {
    invoke(module[[unary_operators[[.Generic]]]], e1)
  } else {
    invoke(module[[operators[[.Generic]]]], e1, e2)
  }
}
utils::globalVariables(".Generic")

#' @rawNamespace if (getRversion() >= "4.3.0") S3method(chooseOpsMethod, tfio_object)
chooseOpsMethod.tfio_object <- function(x, y, mx, my, cl, reverse) TRUE

# Gives what Python returned our classes, so that calls on it go through `invoke`.
adopt <- function(x) {
  if (!reticulate::is_py_object(x)) {
    if (is.list(x) && !is.object(x)) x[] <- lapply(x, adopt)
    return(x)
  }
  if (inherits(x, "tfio_object")) {
    return(x)
  }
  if (is.function(x)) {
    callable <- x
    x <- function(...) invoke(callable, ...)
    attributes(x) <- attributes(callable)
  }
  class(x) <- c(if (is_dataset(x)) "tfio_dataset", "tfio_object", class(x))
  x
}

is_dataset <- function(x) any(grepl("^tensorflow\\..*\\.DatasetV2$", class(x)))

invoke <- function(.callable, ...) {
  arguments <- lapply(list(...), as_argument)
  result <- adopt(guarded(do.call(.callable, arguments)))
  if (is.null(result)) invisible(NULL) else result
}

as_argument <- function(x) {
  if (reticulate::is_py_object(x) || is.data.frame(x) || !is.null(dim(x))) {
    return(x)
  }
  builtins <- function() reticulate::import_builtins(convert = FALSE)
  if (is.list(x)) {
    lapply(x, as_argument)
  } else if (is.raw(x)) {
    builtins()$bytes(x)
  } else if (is.factor(x)) {
    as_argument(as.character(x))
  } else if (is.atomic(x) && !is.double(x) && anyNA(x)) {
    fail("Python has no NA. Leave the value out, or give NULL.", "tfio_invalid")
  } else if (!is.double(x) || is.object(x) || !all(is.finite(x) & x == trunc(x))) {
    x
  } else if (all(abs(x) <= .Machine$integer.max)) {
    as.integer(x)
  } else if (length(x) == 1) {
    builtins()$int(x)
  } else {
    lapply(unname(x), as_argument)
  }
}

error_classes <- c(
  tfio_not_found = "NotFoundError",
  tfio_exists = "ExistsError",
  tfio_denied = "Permission(Denied)?Error|UnauthenticatedError",
  tfio_unavailable = "(Unavailable|DeadlineExceeded|Connection|Timeout)Error",
  tfio_invalid = "(InvalidArgument|DataLoss|Value|Type|Index|Key)Error"
)

guarded <- function(expression) {
  tryCatch(expression, python.builtin.Exception = function(error) {
    fits <- vapply(error_classes, function(pattern) any(grepl(pattern, class(error))), TRUE)
    # TensorFlow wraps the message in the names of its nodes.
    noise <- "\\{\\{function_node [^}]*\\}\\} |\\s*\\[\\[.*?\\]\\](?=\\s|$)|\\s*\\[Op:.*$"
    text <- gsub(noise, "", reticulate::py_str(error), perl = TRUE)
    fail(trimws(text), names(error_classes)[fits], python = error)
  })
}

fail <- function(message, class = NULL, ...) {
  stop(errorCondition(message, ..., class = c(class, "tfio_error")))
}

state <- new.env()

helper <- function() {
  if (is.null(state$helper)) {
    folder <- system.file("python", package = "tfio")
    state$helper <- guarded(reticulate::import_from_path("tfio_r", folder))
  }
  state$helper
}
