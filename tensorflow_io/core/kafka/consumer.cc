#include "tensorflow_io/core/kafka/consumer.h"

#include <charconv>

namespace tfio {
namespace {

using rd::api;

void AddNumber(int64_t number, Texts& texts) {
  char text[20];
  texts.Add(
      {text, static_cast<size_t>(std::to_chars(text, text + sizeof text, number).ptr - text)});
}

std::string_view View(const char* data, size_t size) {
  return data ? std::string_view(data, size) : std::string_view();
}

}  // namespace

KafkaConsumer::KafkaConsumer(const StreamSpec& spec, KafkaClient::OnAssign on_assign)
    : client_(spec, std::move(on_assign)), details_(spec.Int("details", 0)) {}

Flow KafkaConsumer::Poll(int64_t most, std::chrono::milliseconds wait, Records& out) {
  const rd::Api& kafka = api();
  const int64_t before = out.size();
  // Only the first message is waited for; the rest are those that librdkafka already holds.
  for (int timeout_ms = wait.count(); out.size() - before < most && !ended(); timeout_ms = 0) {
    const std::unique_ptr<rd::Message, void (*)(rd::Message*)> message(
        kafka.consumer_poll(client_.get(), timeout_ms), kafka.message_destroy);
    if (!message) break;
    Handle(*message, out);
  }
  troubled_ = client_.TakeTrouble() || troubled_;
  if (ended()) return Flow::kEnded;
  if (out.size() == before) return WhenSilent();
  busy_since_.reset();
  return Flow::kBusy;
}

// librdkafka reconnects for ever and in silence, so a lost cluster would pass for a quiet one.
Flow KafkaConsumer::WhenSilent() {
  if (troubled_) troubled_ = Ping(500) != rd::kOk;
  if (!troubled_ && State() == Flow::kQuiet) {
    busy_since_.reset();
    return Flow::kQuiet;
  }
  if (!busy_since_) busy_since_ = Clock::now();
  if (Clock::now() - *busy_since_ > client_.timeout()) {
    busy_since_.reset();
    // A group can take longer than this to rebalance, which is no error while brokers answer.
    if (troubled_ || Ping(5000) != rd::kOk) {
      throw client_.Failure(Concat("reach a broker within ", client_.timeout().count(), " ms"),
                            rd::kAllBrokersDown);
    }
  }
  return Flow::kBusy;
}

void KafkaConsumer::Handle(const rd::Message& message, Records& out) {
  const char* topic = message.topic ? api().topic_name(message.topic) : "the subscription";
  switch (message.error) {
    case rd::kOk:
      break;
    case rd::kPartitionEof:
      return OnEndOfPartition(topic, message.partition);
    case rd::kMaxPollExceeded:  // A long pause in training. The next poll rejoins the group.
      return;
    case rd::kTransport:
    case rd::kAllBrokersDown:
    case rd::kTimedOut:
      troubled_ = true;
      return;
    case rd::kAutoOffsetReset:
    case rd::kOffsetOutOfRange:
      throw Error(TF_DATA_LOSS, "Kafka partition ", topic, ":", message.partition,
                  " does not have the offset to read next: retention has removed it, or it is past "
                  "the end. Start from an offset that exists, or reset the group's offsets. (",
                  View(message.payload, message.size), ")");
    default:
      throw client_.Failure(Concat("read ", topic), message.error,
                            View(message.payload, message.size));
  }
  const std::string* partition = Admit(topic, message.partition, message.offset);
  if (!partition) return;
  out.values.Add(View(message.payload, message.size));
  out.keys.Add(View(message.key, message.key_size));
  out.partitions.Add(*partition);
  AddNumber(message.offset + 1, out.cursors);
  if (details_) AddDetails(message, out);
}

void KafkaConsumer::AddDetails(const rd::Message& message, Records& out) {
  AddNumber(message.offset, out.ids);
  out.timestamps.push_back(api().message_timestamp(&message, nullptr));
  out.tombstones.push_back(message.payload == nullptr);
  rd::Headers* headers = nullptr;
  size_t count = 0, size = 0;
  if (api().message_headers(&message, &headers) == rd::kOk) {
    for (const char *name, *value; !api().header_get_all(headers, count, &name, &value, &size);
         ++count) {
      out.header_names.Add(name);
      out.header_values.Add(View(value, size));
    }
  }
  out.header_counts.push_back(count);
}

rd::Code KafkaConsumer::Ping(int timeout_ms) {
  const rd::Metadata* metadata = nullptr;
  const rd::Code code = api().metadata(client_.get(), 0, nullptr, &metadata, timeout_ms);
  if (code == rd::kOk) api().metadata_destroy(metadata);
  return code;
}

void KafkaConsumer::Verify() {
  client_.Request("reach a broker", [this](int timeout_ms) { return Ping(timeout_ms); });
}

void KafkaConsumer::Commit(const Cursors& cursors, bool wait) {
  PartitionList offsets;
  for (const auto& [name, cursor] : cursors) {
    const std::vector<std::string_view> parts = Split(Split(name, '#')[0], ':');
    offsets.Add(std::string(parts[0]), ParseInt(parts.back(), "a partition"),
                ParseInt(cursor, "an offset"));
  }
  client_.Commit(offsets, wait);
}

}  // namespace tfio
