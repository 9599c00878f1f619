needs_python()

for (store in c("disk", "S3")) {
  test_that(paste("the verbs work on", store), {
    root <- if (store == "disk") tempfile() else file.path(given("TFIO_TEST_BUCKET"), "verbs")
    at <- function(...) file.path(root, c(...))
    storage_write(c("caf\u00e9", ""), at("a/text"))
    storage_write(as.raw(0:255), at("a/bytes"))
    storage_mkdir(at("empty"))
    storage_copy(at("a"), at("b"), recursive = TRUE)
    storage_rename(at("b/text"), at("b/moved"))

    expect_identical(storage_read_lines(at("b/moved")), c("caf\u00e9", ""))
    expect_identical(storage_read_raw(at("b/bytes")), as.raw(0:255))
    expect_identical(readBin(storage_cached_path(at("a/bytes")), "raw", 999), as.raw(0:255))
    expect_identical(storage_list(root), c("a", "b", "empty"))
    expect_identical(storage_list(at("empty")), character())
    expect_identical(storage_glob(at("*/bytes")), at("a/bytes", "b/bytes"))
    expect_identical(storage_exists(at("a/text", "b/text")), c(TRUE, FALSE))
    expect_identical(storage_is_dir(at("a", "a/text")), c(TRUE, FALSE))
    found <- storage_stat(at("a/text", "a/bytes"))
    expect_identical(found$size, c(7, 256))
    expect_lt(max(abs(difftime(found$mtime, Sys.time(), units = "mins"))), 10)
    expect_error(storage_copy(at("a/text"), at("a/bytes")), class = "tfio_exists")
    storage_remove(at("a/text", "b"), recursive = TRUE)
    expect_identical(storage_glob(at("*/*")), at("a/bytes"))
    expect_error(storage_read_raw(at("a/text")), "a/text", class = "tfio_not_found")
  })
}

test_that("a size past 32 bits is right", {
  connection <- file(name <- tempfile(), "wb")
  seek(connection, 2^32, rw = "write")
  writeBin(as.raw(1), connection)
  close(connection)
  expect_identical(storage_stat(name)$size, 2^32 + 1)
  unlink(name)
})

test_that("text as Windows saves it reads like any other", {
  writeBin(c(as.raw(c(0xef, 0xbb, 0xbf)), charToRaw("a\r\nb")), file <- tempfile())
  expect_identical(storage_read_lines(file), c("a", "b"))
})

test_that("settings reach the store", {
  url <- storage_write(c("x", "1"), file.path(given("TFIO_TEST_BUCKET"), "table.csv"))
  storage_configure("s3", AWS_ACCESS_KEY_ID = "wrong", AWS_SECRET_ACCESS_KEY = "wrong")
  expect_error(storage_read_raw(url), class = "tfio_denied")
  storage_configure("s3", AWS_ACCESS_KEY_ID = NULL, AWS_SECRET_ACCESS_KEY = NULL)
  expect_identical(as.data.frame(tfio_read(url)), data.frame(x = 1))
})
