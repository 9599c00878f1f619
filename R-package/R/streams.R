#' Read message streams
#'
#' Datasets of the messages in a Kafka topic, a Pub/Sub subscription or a Kinesis stream. Pub/Sub's
#' messages are acknowledged once they are read.
#'
#' @param topic,subscription,stream What to read. A subscription is
#'   `"projects/PROJECT/subscriptions/NAME"`.
#' @param partition A number, or `NULL` for every partition.
#' @param start,stop The first offset, and the one to stop before; -1 is the present end.
#' @param servers The brokers; by default `"localhost:9092"`.
#' @param configuration librdkafka's settings, as a named list or as `"name=value"` strings.
#' @param endpoint `"HOST:PORT"`, or `"http://HOST:PORT"` for an emulator.
#' @param timeout Ends after this many milliseconds of silence; with `NULL`, never.
#' @param shard The id of one shard; by default all.
#' @param follow Whether to wait for more records. To collect a stream, give `FALSE` or a limit.
#' @param ... Further arguments of the Python function, such as `max_records`, or `format = "json"`
#'   with `columns`.
#' @return A dataset of `message` and `key` for Kafka; of `id`, `data` and `time` for Pub/Sub; and
#'   of `timestamp`, `data`, `partition` and `sequence` for Kinesis.
#' @examples
#' \dontrun{
#' from_kafka("clicks", partition = NULL, servers = "localhost:9092") |> as.data.frame()
#' from_pubsub("projects/shop/subscriptions/orders", timeout = 2000) |> dataset_batch(64)
#' from_kinesis("sensors", follow = FALSE) |> as.data.frame()
#' }
#' @export
from_kafka <- function(topic, partition = 0, start = 0, stop = -1, servers = NULL,
                       configuration = NULL, ...) {
  if (!is.null(servers)) servers <- paste(servers, collapse = ",")
  if (!is.null(configuration)) configuration <- as.list(configuration)
  tfio$IODataset$from_kafka(topic, partition, start, stop, servers, configuration, ...)
}

#' @rdname from_kafka
#' @export
from_pubsub <- function(subscription, endpoint = NULL, timeout = 10000, ...) {
  tfio$experimental$IODataset$stream()$from_pubsub(subscription, endpoint, timeout, ...)
}

#' @rdname from_kafka
#' @export
from_kinesis <- function(stream, shard = "", follow = TRUE, ...) {
  tfio$experimental$IODataset$from_kinesis(stream, shard, follow = follow, ...)
}
