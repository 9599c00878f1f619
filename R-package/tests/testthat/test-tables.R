needs_python()
people <- data.frame(
  name = c("Zo\u00eb", "Bo", NA), age = c(34, NA, 61), score = c(NA, 0.5, 2), ok = c(TRUE, NA, FALSE)
)

test_that("a table comes back as it was written, with its NAs", {
  expect_identical(as.data.frame(from_csv(csv_of(people))), people)
  flowers <- transform(iris, Species = as.character(Species))
  expect_identical(csv_of(iris) |> tfio_read() |> dataset_batch(7) |> as.data.frame(), flowers)
})

test_that("columns, filters, labels and fills are passed on", {
  file <- csv_of(people)
  expect_identical(as.data.frame(from_csv(file, "age", filter = "age > 40")), data.frame(age = 61))
  expect_identical(as.data.frame(from_csv(file, label = "age"))[names(people)], people)
  expect_identical(as.data.frame(from_csv(file, fill = c(age = -1)))$age, c(34, -1, 61))
  expect_identical(nrow(as.data.frame(from_csv(c(file, file), nulls = "drop"))), 0L)
  expect_identical(as.data.frame(dataset_take(from_csv(file), 0)), people[0, ])
})

test_that("lists, structs, bytes and large integers are kept", {
  rows <- from_parquet(parquet_of("{
    'id': [2**53 + 1, 2], 'tags': [['a', 'b'], []], 's': [{'x': 1.5}, {'x': None}],
    'blob': [bytes([0, 255]), b'a']}"))
  expect_warning(as.data.frame(rows), "rounded")
  table <- as.data.frame(rows, int64 = "character")
  expect_identical(table$id, c("9007199254740993", "2"))
  expect_identical(table$tags, list(c("a", "b"), character()))
  expect_identical(table$s.x, c(1.5, NA))
  expect_identical(table$blob, list(as.raw(c(0, 255)), charToRaw("a")))
})

test_that("a null list is NA, and a null inside a list is not passed over", {
  file <- parquet_of("{'x': [[1, None], None, []]}")
  expect_warning(table <- as.data.frame(from_parquet(file)), "'x' has nulls inside")
  expect_identical(table$x, list(c(1, 0), NA, numeric()))
  expect_identical(as.data.frame(from_parquet(file, fill = c(x = -1)))$x[[1]], c(1, -1))
})

test_that("what is written is read by another library", {
  file <- tempfile(fileext = ".csv")
  csv_of(mtcars) |> from_csv() |> dataset_batch(5) |> tfio_write(file)
  expect_equal(read.csv(file), mtcars, ignore_attr = "row.names")
})

test_that("steps chain, and numbers need no L", {
  rows <- from_csv(csv_of(data.frame(x = 1:20, word = letters[1:20])))
  chosen <- rows |>
    dataset_skip(2) |>
    dataset_shard(2, 0) |>
    dataset_filter(\(row) row$x > 10 & !(row$word == "o")) |>
    dataset_map(\(row) list(row$word, 100 - row$x * 2)) |>
    dataset_repeat(2) |>
    dataset_take(2^40) |>
    dataset_batch(5, drop_remainder = TRUE) |>
    dataset_prefetch()
  expected <- list(c("k", "m", "q", "s", "k"), c(78, 74, 66, 62, 78))
  expect_identical(dataset_collect(chosen), list(expected))
  shuffled <- as.data.frame(dataset_shuffle(rows, 20, seed = 1))$x
  expect_true(is.unsorted(shuffled) && all(sort(shuffled) == 1:20))
  expect_identical(dataset_iterator(rows$batch(2))()$word, c("a", "b"))
})

test_that("MNIST images keep their rows and columns", {
  writeBin(as.raw(c(0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 3, 1:12)), images <- tempfile())
  writeBin(as.raw(c(0, 0, 8, 1, 0, 0, 0, 2, 7, 200)), labels <- tempfile())
  table <- as.data.frame(from_mnist(images, labels))
  expect_identical(table$image[[2]], matrix(7:12, 2, byrow = TRUE))
  expect_identical(table$label, c(7L, 200L))
  expect_identical(as.data.frame(tfio$IODataset$from_mnist(labels = labels))$V1, c(7L, 200L))
})

test_that("errors are conditions with the library's own message", {
  expect_error(from_csv("absent.csv"), "^[^{]*absent.csv", class = "tfio_not_found")
  expect_error(from_csv(csv_of(people), "agee"), "agee", class = "tfio_error")
  expect_error(from_csv(NA_character_), "no NA", class = "tfio_invalid")
  expect_error(tfio$absent, "absent", class = "tfio_error")
  strict <- from_csv(csv_of(people), nulls = "error")
  error <- expect_error(as.data.frame(strict), "null", class = "tfio_invalid")
  expect_no_match(conditionMessage(error), "function_node|\\[Op:|\\[\\[")
  expect_error(as.data.frame(dataset_repeat(from_csv(csv_of(people)))), "for ever")
  expect_error(dataset_map(strict, \(row) stop("my own")), "my own")
})

test_that("tensors of every kind convert", {
  tf <- tfio_import("tensorflow")
  words <- matrix(letters[1:6], 2)
  expect_identical(tfio_value(tf$constant(list(words[1, ], words[2, ]))), words)
  expect_identical(tfio_value(tf$constant(as.raw(c(1, 0)))), as.raw(c(1, 0)))
  expect_identical(tfio_value(tf$constant(-2^31, "int32")), -2^31)
  expect_identical(tfio_value(list(a = tf$ones(2, "bfloat16"))), list(a = c(1, 1)))
  expect_identical(tfio_value(tf$range(2) + reticulate::import("tensorflow")$range(2L)), c(0L, 2L))
})

test_that("a split and a mix keep every row, and their NAs", {
  needs_python()
  frame <- data.frame(id = 1:20, group = rep(1:4, 5), x = c(NA, 2:20))
  sides <- tfio_read(csv_of(frame)) |> dataset_split(c(a = 0.75, b = 0.25), stratify = "group")
  expect_named(sides, c("a", "b"))
  expect_equal(nrow(as.data.frame(sides$b)), 5)

  mixed <- as.data.frame(tfio_mix(sides, c(3, 1), stop = "all"))
  expect_equal(mixed$x[order(mixed$id)], frame$x)
  groups <- tfio_read(csv_of(frame)) |> dataset_split(c(0.5, 0.5), by = \(row) row$group)
  expect_length(do.call(intersect, lapply(groups, \(side) as.data.frame(side)$group)), 0)
})
