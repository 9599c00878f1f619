#' Files in any store
#'
#' These work alike on disk, on the web and in S3, Azure, Google Cloud, HDFS and other stores, and do
#' not load TensorFlow. Credentials come from the environment as it was when Python started, or from
#' `storage_configure()`.
#'
#' @param url,urls Paths or URLs.
#' @param pattern A glob, in which `**` matches any number of folders.
#' @param from,to The old name and the new one.
#' @param overwrite Whether `to` may be replaced.
#' @param recursive Whether to copy or remove a folder with all that it holds.
#' @param contents A raw vector, or lines of text.
#' @param scheme A store, such as `"s3"`.
#' @param ... Its settings, such as `S3_ENDPOINT = "http://localhost:9000"`. `NULL` takes one back.
#'   Setting them does load TensorFlow.
#' @return `storage_stat()` returns a data frame of `url`, `size`, `mtime` and `is_dir`.
#'   `storage_cached_path()` returns local copies, for functions that take no URL. Those that change
#'   something return the name, invisibly.
#' @examplesIf tfio_available()
#' folder <- tempfile()
#' storage_write(c("a,b", "1,2"), file.path(folder, "table.csv"))
#' storage_list(folder)
#' read.csv(storage_cached_path(storage_glob(file.path(folder, "*.csv"))))
#' storage_remove(folder, recursive = TRUE)
#' @name storage
NULL

for_each <- function(urls, verb, type) vapply(located(urls), verb, type, USE.NAMES = FALSE)

#' @rdname storage
#' @export
storage_exists <- function(urls) for_each(urls, tfio$storage$exists, TRUE)

#' @rdname storage
#' @export
storage_is_dir <- function(urls) for_each(urls, tfio$storage$isdir, TRUE)

#' @rdname storage
#' @export
storage_cached_path <- function(urls) for_each(urls, tfio$storage$cached_path, "")

#' @rdname storage
#' @export
storage_stat <- function(urls) {
  found <- lapply(located(urls), tfio$storage$stat)
  # Through Python's float, since reticulate's integers have 32 bits.
  as_double <- reticulate::import_builtins()$float
  field <- function(name, convert, type) {
    vapply(found, function(each) convert(reticulate::py_get_attr(each, name)), type)
  }
  data.frame(
    url = field("url", reticulate::py_to_r, ""),
    size = field("size", as_double, 0),
    mtime = .POSIXct(field("mtime", as_double, 0)),
    is_dir = field("is_dir", reticulate::py_to_r, TRUE)
  )
}

#' @rdname storage
#' @export
storage_list <- function(url) as.character(tfio$storage$listdir(located(url)))

#' @rdname storage
#' @export
storage_glob <- function(pattern) as.character(tfio$storage$glob(located(pattern)))

#' @rdname storage
#' @export
storage_read_raw <- function(url) {
  file <- tfio$storage$open(located(url), "rb")
  on.exit(file$close())
  tfio_import("builtins")$bytearray(file$read())
}

#' @rdname storage
#' @export
storage_read_lines <- function(url) {
  file <- tfio$storage$open(located(url), encoding = "utf-8-sig")
  on.exit(file$close())
  sub("\n$", "", as.character(file$readlines()))
}

#' @rdname storage
#' @export
storage_write <- function(contents, url) {
  if (is.character(contents)) {
    contents <- charToRaw(paste0(enc2utf8(contents), "\n", collapse = "", recycle0 = TRUE))
  }
  if (!is.raw(contents)) fail("`contents` must be a raw vector or text.", "tfio_invalid")
  file <- tfio$storage$open(located(url), "wb")
  on.exit(file$abort())
  file$write(contents)
  on.exit()
  file$close()
  invisible(url)
}

#' @rdname storage
#' @export
storage_copy <- function(from, to, overwrite = FALSE, recursive = FALSE) {
  tfio$storage$copy(located(from), located(to), overwrite = overwrite, recursive = recursive)
  invisible(to)
}

#' @rdname storage
#' @export
storage_rename <- function(from, to, overwrite = FALSE) {
  tfio$storage$rename(located(from), located(to), overwrite = overwrite)
  invisible(to)
}

#' @rdname storage
#' @export
storage_mkdir <- function(urls) {
  for (url in located(urls)) tfio$storage$makedirs(url)
  invisible(urls)
}

#' @rdname storage
#' @export
storage_remove <- function(urls, recursive = FALSE) {
  for (url in located(urls)) {
    if (recursive && storage_is_dir(url)) tfio$storage$rmtree(url) else tfio$storage$remove(url)
  }
  invisible(urls)
}

#' @rdname storage
#' @export
storage_configure <- function(scheme, ...) {
  settings <- list(...)
  if (is.null(names(settings))) fail("Name each setting, as in S3_ENDPOINT = ...", "tfio_invalid")
  for (at in seq_along(settings)) {
    tfio$experimental$filesystem$set_configuration(scheme, names(settings)[at], settings[[at]])
  }
  invisible(scheme)
}
