# What is missing may skip on a laptop, but never in CI.
needs <- function(present, what) {
  if (!present && nzchar(Sys.getenv("CI"))) stop(what, " is missing")
  skip_if_not(present, paste(what, "is missing"))
}

needs_python <- function() needs(tfio_available(), "tensorflow_io")

# tests/r_check.py, in the repository, starts the servers and sets these.
given <- function(variable) {
  needs(nzchar(Sys.getenv(variable)), variable)
  Sys.getenv(variable)
}

csv_of <- function(frame) {
  file <- tempfile(fileext = ".csv")
  write.csv(frame, file, row.names = FALSE, na = "", fileEncoding = "UTF-8")
  file
}

parquet_of <- function(columns) {
  table <- reticulate::import("pyarrow", convert = FALSE)$table(reticulate::py_eval(columns, FALSE))
  reticulate::import("pyarrow.parquet")$write_table(table, file <- tempfile(fileext = ".parquet"))
  file
}
