needs_python()
words <- c("one", "two", "tr\u00e8s")

test_that("Kafka", {
  servers <- given("TFIO_TEST_BROKERS")
  topic <- given("TFIO_TEST_TOPIC")
  table <- as.data.frame(from_kafka(topic, servers = servers, configuration = c(client.id = "r")))
  expect_identical(table, data.frame(message = words, key = c("0", "1", "2")))
  second <- from_kafka(topic, 0, 1, 2, servers) |> dataset_map(\(record) record$message)
  expect_identical(dataset_collect(second), list("two"))
})

test_that("Pub/Sub", {
  messages <- from_pubsub(given("TFIO_TEST_SUBSCRIPTION"), timeout = 60000, max_records = 3)
  expect_setequal(as.data.frame(messages)$data, words)
})

test_that("Kinesis", {
  table <- as.data.frame(from_kinesis(given("TFIO_TEST_STREAM"), follow = FALSE))
  expect_identical(table$data, words)
  expect_lt(max(abs(table$timestamp / 1000 - as.numeric(Sys.time()))), 3600)
})
