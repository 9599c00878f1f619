#' Install the Python package
#'
#' `install_tfio()` puts TensorFlow and `tensorflow_io` into a virtual environment, which takes a
#' C++17 compiler. `library(tfio)` then uses the environment `"r-tfio"`, unless you have chosen
#' another Python, as with `RETICULATE_PYTHON`. `tfio_doctor()` prints the state of each part.
#'
#' @param source A clone of the repository, a wheel, or a URL such as `"git+https://..."`. By default,
#'   the repository and commit from which remotes installed this package.
#' @param extras The connectors to install, such as `c("arrow", "kafka")`.
#' @param tensorflow What to ask pip for, such as `"tensorflow-cpu==2.19.*"`.
#' @param envname The name or path of the environment. It is made if need be.
#' @param python The Python that makes it, if not the one that reticulate finds.
#' @return `install_tfio()` returns the environment's Python, invisibly. `tfio_available()` says
#'   whether Python has the package, and `tfio_doctor()` whether all that is installed works.
#' @examples
#' \dontrun{
#' install_tfio(extras = c("arrow", "audio"), tensorflow = "tensorflow-cpu")
#' }
#' @export
install_tfio <- function(source = NULL, extras = "all", tensorflow = "tensorflow",
                         envname = "r-tfio", python = NULL) {
  if (is.null(source)) source <- origin(utils::packageDescription("tfio"))
  wanted <- requirements(source, extras, tensorflow)
  if (!reticulate::virtualenv_exists(envname)) {
    if (is.null(python)) python <- reticulate::virtualenv_starter(">=3.10,<3.15")
    reticulate::virtualenv_create(envname, python, packages = FALSE)
  }
  installed <- reticulate::virtualenv_python(envname)
  if (system2(installed, c("-m", "pip", "install", shQuote(wanted))) != 0) {
    fail("pip could not install tensorflow-io. Its messages are above.")
  }
  message("Installed. If Python has already started, restart R.")
  invisible(installed)
}

# The name `tensorflow-io` on PyPI is another package, so pip is always given a place.
origin <- function(description) {
  field <- function(name) description[[paste0("Remote", name)]]
  if (identical(field("Type"), "github")) {
    sprintf("git+https://github.com/%s/%s@%s", field("Username"), field("Repo"), field("Sha"))
  } else if (isTRUE(field("Type") %in% c("git", "xgit", "git2r"))) {
    url <- sub("^([^/:]+@[^/:]+):", "ssh://\\1/", sub("^/", "file:///", field("Url")))
    sprintf("git+%s@%s", url, field("Sha"))
  } else if (identical(field("Type"), "local") && basename(field("Url")) == "R-package") {
    dirname(field("Url"))
  } else {
    fail("Give `source`: a clone of the tensorflow-io repository, or its wheel.", "tfio_invalid")
  }
}

requirements <- function(source, extras, tensorflow) {
  extras <- if (length(extras)) sprintf("[%s]", paste(extras, collapse = ",")) else ""
  if (grepl("://", source, fixed = TRUE)) {
    ours <- sprintf("tensorflow-io%s @ %s", extras, source)
  } else if (file.exists(source)) {
    ours <- paste0(normalizePath(source), extras)
  } else {
    fail(sprintf("There is no clone or wheel at %s.", source), "tfio_not_found")
  }
  # These two releases need NumPy 1, which later pyarrows refuse.
  c(ours, tensorflow, if (any(grepl("[=~]=\\s*2\\.1[67]\\b", tensorflow))) "pyarrow<21")
}

#' @rdname install_tfio
#' @export
tfio_available <- function() {
  if (!isTRUE(state$available)) state$available <- reticulate::py_module_available("tensorflow_io")
  state$available
}

#' @rdname install_tfio
#' @export
tfio_doctor <- function() {
  invisible(system2(reticulate::py_exe(), c("-m", "tensorflow_io.python.cli", "doctor")) == 0)
}

.onLoad <- function(libname, pkgname) {
  if (!reticulate::py_available() && reticulate::virtualenv_exists("r-tfio")) {
    reticulate::use_virtualenv("r-tfio", required = FALSE)
  }
}
