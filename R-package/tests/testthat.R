library(testthat)
library(tfio)

test_check("tfio")
