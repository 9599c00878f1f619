test_that("the Python package comes from where this one came", {
  github <- list(RemoteType = "github", RemoteUsername = "me", RemoteRepo = "io", RemoteSha = "abc")
  expect_identical(origin(github), "git+https://github.com/me/io@abc")
  git <- function(url) origin(list(RemoteType = "xgit", RemoteUrl = url, RemoteSha = "abc"))
  expect_identical(git("/src/io"), "git+file:///src/io@abc")
  expect_identical(git("git@host:me/io.git"), "git+ssh://git@host/me/io.git@abc")
  expect_identical(origin(list(RemoteType = "local", RemoteUrl = "/src/io/R-package")), "/src/io")
  expect_error(origin(list()), "Give `source`", class = "tfio_invalid")
})

test_that("pip is given a place, the extras and a pyarrow that fits", {
  expect_identical(
    requirements("git+file:///io@abc", c("arrow", "kafka"), "tensorflow==2.16.*"),
    c("tensorflow-io[arrow,kafka] @ git+file:///io@abc", "tensorflow==2.16.*", "pyarrow<21")
  )
  expect_identical(requirements(".", NULL, "tensorflow"), c(normalizePath("."), "tensorflow"))
  expect_error(install_tfio("tensorflow-io"), "no clone or wheel", class = "tfio_not_found")
})
