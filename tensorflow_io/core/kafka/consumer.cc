#include "tensorflow_io/core/kafka/consumer.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

namespace tfio {
namespace {

using rd::api;

// How often the leaders are asked while a silence is in doubt, and while it is not. librdkafka does
// not always report a lost connection, so an idle stream would otherwise miss an outage.
constexpr std::chrono::milliseconds kAskInDoubt(500), kAskWhenIdle(3000);

// A question shares its connection with a fetch, which the broker may hold for this setting's time.
int AskTimeoutMs(const StreamSpec& spec) {
  constexpr std::string_view kSetting = "fetch.wait.max.ms=";
  int held_ms = 0;
  for (const std::string& each : spec.All("config")) {
    if (each.rfind(kSetting, 0) == 0) held_ms = std::atoi(each.c_str() + kSetting.size());
  }
  return 2000 + 2 * held_ms;
}

void AddNumber(int64_t number, Texts& texts) {
  char text[20];
  texts.Add(
      {text, static_cast<size_t>(std::to_chars(text, text + sizeof text, number).ptr - text)});
}

std::string_view View(const char* data, size_t size) {
  return data ? std::string_view(data, size) : std::string_view();
}

}  // namespace

KafkaConsumer::KafkaConsumer(const StreamSpec& spec, KafkaClient::OnRebalance on_rebalance,
                             bool assigns_once)
    : client_(spec, std::move(on_rebalance)),
      commits_(client_),
      inbox_(client_.get(), assigns_once),
      details_(spec.Int("details", 0)),
      ask_timeout_ms_(AskTimeoutMs(spec)),
      last_news_(Clock::now()) {}

Flow KafkaConsumer::Poll(int64_t most, std::chrono::milliseconds wait, bool, Records& out) {
  const int64_t before = out.size();
  // Only the first message is waited for; the rest are those that librdkafka already holds.
  for (int timeout_ms = wait.count(); out.size() - before < most && !ended(); timeout_ms = 0) {
    const Inbox::Message message = inbox_.Take(timeout_ms);
    if (!message) break;
    Handle(*message, out);
  }
  client_.CheckCallbacks();
  commits_.Retry();
  if (ended()) return Flow::kEnded;
  if (out.size() == before) return WhenSilent();
  client_.outage().End();
  away_since_.reset();
  last_news_ = Clock::now();
  return Flow::kBusy;
}

// See Note [Silence].
Flow KafkaConsumer::WhenSilent() {
  Offsets ends = ReachedEnds();
  const auto is_behind = [](const auto& each) { return each.second == kBehind; };
  const bool is_caught_up = !is_joining() && std::none_of(ends.begin(), ends.end(), is_behind);
  // A group can take long to rebalance, which is no outage while the brokers answer.
  const auto interval = is_caught_up && !away_since_ ? kAskWhenIdle : kAskInDoubt;
  if (Clock::now() >= last_news_ + interval) AskLeaders(ends);
  return is_caught_up && !away_since_ ? Flow::kQuiet : Flow::kBusy;
}

bool KafkaConsumer::ConfirmSilence() {
  const Offsets reached = ReachedEnds();
  Offsets ends = reached;
  return AskLeaders(ends) && std::all_of(ends.begin(), ends.end(), [&](const auto& end) {
           return end.second <= reached.at(end.first);
         });
}

// Sets `ends` to where the partitions end now. Returns false in an outage, and throws after it.
bool KafkaConsumer::AskLeaders(Offsets& ends) {
  const Clock::time_point begin = Clock::now();
  const rd::Code code = ends.empty()
                            ? client_.TryReach(ask_timeout_ms_)
                            : client_.TryOffsetsAt(ends, KafkaClient::kEnd, ask_timeout_ms_);
  last_news_ = Clock::now();
  const Clock::time_point since = std::exchange(away_since_, std::nullopt).value_or(begin);
  if (code == rd::kOk) {
    client_.outage().End();
    CheckEnds(ends);
    return true;
  }
  const std::string what =
      ends.empty() ? "reach a broker" : "reach the leaders of " + NamesOf(ends);
  if (code == rd::kTopicAuthorization) throw client_.Failure(what, code);
  client_.Endure(what, code, since);
  away_since_ = since;
  return false;
}

void KafkaConsumer::HandleEvent(const rd::Message& message) {
  const char* topic = message.topic ? api().topic_name(message.topic) : "the subscription";
  const std::string_view detail = View(message.payload, message.size);
  if (message.error == rd::kPartitionEof) {
    OnEndOfPartition(topic, message.partition, message.offset);
  } else if (message.error == rd::kAutoOffsetReset || message.error == rd::kOffsetOutOfRange) {
    throw Error(TF_DATA_LOSS, "Kafka partition ", topic, ":", message.partition,
                " does not have the offset to read next: retention has removed it, or it is past "
                "the end. Start from an offset that exists, or reset the group's offsets. (",
                detail, ")");
  } else if (message.error == rd::kMaxPollExceeded) {
    // Training has paused for long. The next poll rejoins the group.
  } else if (!rd::IsPassing(message.error) && !client_.IsAboutUnusedGroup(message.error)) {
    throw client_.Failure(Concat("read ", topic), message.error, detail);
  }
}

void KafkaConsumer::Handle(const rd::Message& message, Records& out) {
  if (message.error != rd::kOk) return HandleEvent(message);
  const char* topic = api().topic_name(message.topic);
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

Offsets KafkaConsumer::OffsetsOf(const Cursors& cursors) {
  Offsets offsets;
  for (const auto& [name, cursor] : cursors) {
    const std::vector<std::string_view> parts = Split(Split(name, '#')[0], ':');
    offsets[{std::string(parts[0]), ParseInt(parts.back(), "a partition")}] =
        ParseInt(cursor, "an offset");
  }
  return offsets;
}

void KafkaConsumer::Commit(const Cursors& cursors, bool wait) {
  commits_.Commit(OffsetsOf(cursors), wait);
}

}  // namespace tfio
