#include "tensorflow_io/core/kafka/client.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "tensorflow_io/core/base/thread_pool.h"
#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/bridge/interrupt.h"

namespace tfio {
namespace {

using rd::api;
using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;
using Settings = std::initializer_list<std::pair<const char*, const char*>>;

// How long closing waits to leave the group. Without a broker, librdkafka would wait much longer.
constexpr std::chrono::seconds kCloseTime(2);

// The user's settings override these. The short waits keep a drained queue from stalling.
constexpr Settings kDefaults = {{"group.id", "test-consumer-group"},
                                {"check.crcs", "true"},
                                {"log_level", "0"},
                                {"fetch.queue.backoff.ms", "10"},
                                {"fetch.wait.max.ms", "100"},
                                {"reconnect.backoff.max.ms", "1000"}};

// These override the user's. librdkafka would commit on delivery, and jump over removed offsets.
constexpr Settings kRequired = {{"enable.auto.commit", "false"},
                                {"enable.auto.offset.store", "false"},
                                {"enable.partition.eof", "true"},
                                {"auto.offset.reset", "error"}};

std::atomic<int> closing{0};

void WaitForClosing() {
  for (const auto deadline = Clock::now() + kCloseTime; closing && Clock::now() < deadline;) {
    std::this_thread::sleep_for(milliseconds(2));
  }
}

// Sends the partitions in a request that answers with an offset for each.
template <typename Send>
rd::Code Exchange(Offsets& offsets, Send&& send) {
  if (offsets.empty()) return rd::kOk;
  const PartitionList list(offsets);
  if (const rd::Code code = send(list.get())) return code;
  for (const rd::Partition& each : *list.get()) {
    if (each.error != rd::kOk) return each.error;
    offsets[{each.topic, each.partition}] = each.offset;
  }
  return rd::kOk;
}

// librdkafka looks leaders up in a cache, which it renews by itself only for what it is fetching.
void RenewLeaders(rd::Client* client, const Offsets& partitions, int timeout_ms) {
  std::set<std::string> topics;
  for (const auto& [partition, _] : partitions) topics.insert(partition.first);
  for (const std::string& topic : topics) {
    const std::unique_ptr<rd::Topic, void (*)(rd::Topic*)> handle(
        api().topic_new(client, topic.c_str(), nullptr), api().topic_destroy);
    const rd::Metadata* metadata = nullptr;
    if (!handle || api().metadata(client, 0, handle.get(), &metadata, timeout_ms)) return;
    api().metadata_destroy(metadata);
  }
}

void Set(rd::Config* config, const std::string& name, std::string value) {
  const bool secret = value.rfind("tfio-secret:", 0) == 0;
  if (secret)
    value = CallPython("secret.reveal", Arguments(Array::String(value))).at(0).string_at();
  char error[512];
  if (api().conf_set(config, name.c_str(), value.c_str(), error, sizeof error)) {
    throw Error(TF_INVALID_ARGUMENT, "Kafka setting ", name, ": ",
                secret ? "it is unknown, or its value is not valid" : error,
                ". See librdkafka's CONFIGURATION.md.");
  }
}

}  // namespace

// What callbacks use. They can still run while the client is being closed on another thread.
struct KafkaClient::Shared {
  std::mutex mutex;
  OnRebalance on_rebalance;
  bool assigned = false;
  rd::Code last_code = rd::kOk;
  std::string last_reason;
  std::optional<Error> failure;

  static void OnError(rd::Client*, int code, const char* reason, void* opaque) {
    Shared& self = *static_cast<Shared*>(opaque);
    std::lock_guard lock(self.mutex);
    if (code == rd::kAllBrokersDown && !self.last_reason.empty()) return;  // It says less.
    self.last_code = static_cast<rd::Code>(code);
    self.last_reason = reason;
  }

  static void Rebalance(rd::Client* client, rd::Code code, rd::PartitionList* list, void* opaque) {
    Shared& self = *static_cast<Shared*>(opaque);
    const bool gained = code == rd::kAssignPartitions;
    const char* protocol = api().rebalance_protocol(client);
    const bool cooperative = protocol && std::string_view(protocol) == "COOPERATIVE";
    std::unique_lock lock(self.mutex);
    const OnRebalance on_rebalance = self.on_rebalance;
    // A member that the group has dropped has no share until it has joined again.
    self.assigned = gained || (cooperative && !api().assignment_lost(client));
    lock.unlock();
    try {
      if (on_rebalance) on_rebalance(gained, *list);
    } catch (const std::exception&) {
      lock.lock();
      self.failure = CurrentError();
      lock.unlock();
    }
    if (!cooperative) {
      api().assign(client, gained ? list : nullptr);
    } else if (void* error =
                   (gained ? api().incremental_assign : api().incremental_unassign)(client, list)) {
      api().error_destroy(error);
    }
  }
};

KafkaClient::KafkaClient(const StreamSpec& spec, OnRebalance on_rebalance)
    : servers_(spec.Get("servers")),
      uses_group_(on_rebalance || (!spec.Get("commit").empty() && spec.Get("commit") != "never")),
      outage_(spec),
      shared_(std::make_shared<Shared>()) {
  std::unique_ptr<rd::Config, void (*)(rd::Config*)> config(api().conf_new(), api().conf_destroy);
  char error[512];
  // An older librdkafka may lack one of the defaults, and does without it.
  for (auto [name, value] : kDefaults)
    api().conf_set(config.get(), name, value, error, sizeof error);
  Set(config.get(), "bootstrap.servers", servers_);
  for (const std::string& setting : spec.All("config")) {
    const size_t equals = setting.find('=');
    Set(config.get(), setting.substr(0, equals), setting.substr(equals + 1));
  }
  for (auto [name, value] : kRequired) Set(config.get(), name, value);

  shared_->on_rebalance = std::move(on_rebalance);
  api().conf_set_opaque(config.get(), shared_.get());
  api().conf_set_error_cb(config.get(), Shared::OnError);
  api().conf_set_rebalance_cb(config.get(), Shared::Rebalance);
  client_ = api().create(rd::kConsumer, config.get(), error, sizeof error);
  if (!client_) throw Error(TF_INVALID_ARGUMENT, "Kafka at ", servers_, ": ", error);
  config.release();  // The client owns it now.
  api().poll_set_consumer(client_);
}

KafkaClient::~KafkaClient() {
  std::unique_lock lock(shared_->mutex);
  const bool in_group = std::exchange(shared_->on_rebalance, nullptr) != nullptr;
  lock.unlock();
  // Closing must not overlap the process's exit, which tears down the TLS library.
  [[maybe_unused]] static const int registered = std::atexit(WaitForClosing);
  ++closing;
  const auto close = [client = client_, shared = shared_] {
    api().consumer_close(client);
    api().destroy(client);
    --closing;
  };
  if (!StartThread(close)) close();
  // The next member of a group would otherwise have to wait for this one to time out.
  if (in_group) WaitForClosing();
}

bool KafkaClient::assigned() const {
  std::lock_guard lock(shared_->mutex);
  return shared_->assigned;
}

void KafkaClient::CheckCallbacks() const {
  std::lock_guard lock(shared_->mutex);
  if (shared_->failure) throw *shared_->failure;
}

void KafkaClient::StartClosing() {
  outage_.Hurry();
  closing_ = true;
}

bool KafkaClient::IsAboutUnusedGroup(rd::Code code) const {
  return code == rd::kGroupAuthorization && !uses_group_;
}

Error KafkaClient::Failure(const std::string& what, rd::Code code, std::string_view detail) const {
  const std::string text = Concat("Kafka at ", servers_, ": cannot ", what, ": ",
                                  detail.empty() ? api().err2str(code) : detail);
  if (code == rd::kTopicAuthorization || code == rd::kGroupAuthorization) {
    return Error(TF_PERMISSION_DENIED, text, ". This user needs an ACL that allows reading the ",
                 code == rd::kTopicAuthorization ? "topic." : "group.");
  }
  if (rd::IsRefusal(code))
    return Error(TF_PERMISSION_DENIED, text, ". Check the TLS and SASL settings.");
  if (rd::IsMissing(code)) return Error(TF_NOT_FOUND, text, ". Check the topic and partition.");
  return Error(TF_UNAVAILABLE, text, ". Check the address, and that the brokers are up.");
}

void KafkaClient::Request(const std::string& what, const std::function<rd::Code(int)>& attempt) {
  const int interrupts = InterruptCount();
  const bool was_closing = closing_;
  const Clock::time_point since = Clock::now();
  // Short tries first, so that Ctrl-C and refusals are noticed; then longer, for slow links.
  for (milliseconds slice(250);; slice = std::min(2 * slice, milliseconds(2000))) {
    const Clock::time_point begin = Clock::now();
    const rd::Code code = attempt(slice.count());
    if (code == rd::kOk) return outage_.End();
    if (rd::IsRefusal(code) || rd::IsMissing(code)) throw Failure(what, code);
    if (InterruptCount() != interrupts) throw Error(TF_CANCELLED, "interrupted by Ctrl-C");
    if (closing_ != was_closing) throw Error(TF_CANCELLED, "the stream was closed");
    if (!consuming_) HearErrors(what);
    Endure(what, code, since);
    std::this_thread::sleep_until(begin + milliseconds(100));
  }
}

// Throws if a broker has refused this client, which is no answer to any one request.
void KafkaClient::HearErrors(const std::string& what) {
  while (rd::Message* message = api().consumer_poll(client_, 0)) {
    const rd::Code code = message->error;
    api().message_destroy(message);
    if (rd::IsRefusal(code) && !IsAboutUnusedGroup(code)) throw Failure(what, code);
  }
  std::lock_guard lock(shared_->mutex);
  if (rd::IsRefusal(shared_->last_code)) {
    throw Failure(what, shared_->last_code, shared_->last_reason);
  }
}

void KafkaClient::Endure(const std::string& what, rd::Code code, Clock::time_point since) {
  std::unique_lock lock(shared_->mutex);
  const std::string reason =
      shared_->last_reason.empty() ? api().err2str(code) : shared_->last_reason;
  lock.unlock();
  if (!outage_.IsWorthWaiting(since,
                              Concat("Kafka at ", servers_, ": cannot ", what, ": ", reason))) {
    throw Failure(Concat(what, " ", outage_.LimitText()), rd::kTimedOut, reason);
  }
}

rd::Code KafkaClient::TryReach(int timeout_ms) {
  const rd::Metadata* metadata = nullptr;
  const rd::Code code = api().metadata(client_, 0, nullptr, &metadata, timeout_ms);
  if (code == rd::kOk) api().metadata_destroy(metadata);
  return code;
}

void KafkaClient::Reach() {
  Request("reach a broker", [this](int timeout_ms) { return TryReach(timeout_ms); });
}

int KafkaClient::PartitionCount(const std::string& topic) {
  const std::unique_ptr<rd::Topic, void (*)(rd::Topic*)> handle(
      api().topic_new(client_, topic.c_str(), nullptr), api().topic_destroy);
  const std::string what = Concat("find topic '", topic, "'");
  if (!handle) throw Failure(what, rd::kInvalidTopic);
  int count = 0;
  Request(what, [&](int timeout_ms) {
    const rd::Metadata* metadata = nullptr;
    rd::Code code = api().metadata(client_, 0, handle.get(), &metadata, timeout_ms);
    if (code != rd::kOk) return code;
    code = metadata->topic_count ? metadata->topics[0].error : rd::kUnknownTopic;
    if (code == rd::kOk) count = metadata->topics[0].partition_count;
    api().metadata_destroy(metadata);
    return code;
  });
  return count;
}

rd::Code KafkaClient::TryOffsetsAt(Offsets& partitions, int64_t time_ms, int timeout_ms) {
  for (auto& [_, offset] : partitions) offset = time_ms;
  const rd::Code code = Exchange(partitions, [&](rd::PartitionList* list) {
    return api().offsets_for_times(client_, list, timeout_ms);
  });
  // Every partition has two ends, so one that gave no offset for them was not asked.
  const auto lacks_offset = [](const auto& each) { return each.second < 0; };
  const bool is_partial =
      time_ms < 0 && std::any_of(partitions.begin(), partitions.end(), lacks_offset);
  if (code == rd::kOk && !is_partial) return rd::kOk;
  RenewLeaders(client_, partitions, std::min(timeout_ms, 1000));
  return code == rd::kOk ? rd::kLeaderNotAvailable : code;
}

Offsets KafkaClient::OffsetsAt(Offsets partitions, int64_t time_ms) {
  if (partitions.empty()) return partitions;
  // A leader can hear of a new partition a moment after the broker that told us of it.
  const Clock::time_point settled = Clock::now() + std::chrono::seconds(3);
  Request("get the offsets of " + NamesOf(partitions), [&](int timeout_ms) {
    const rd::Code code = TryOffsetsAt(partitions, time_ms, timeout_ms);
    return rd::IsMissing(code) && Clock::now() < settled ? rd::kLeaderNotAvailable : code;
  });
  return partitions;
}

rd::Code KafkaClient::TryCommitted(Offsets& partitions, int timeout_ms) {
  for (auto& [_, offset] : partitions) offset = -1;
  return Exchange(partitions, [&](rd::PartitionList* list) {
    return api().committed(client_, list, timeout_ms);
  });
}

Offsets KafkaClient::Committed(Offsets partitions) {
  Request("get the group's offsets",
          [&](int timeout_ms) { return TryCommitted(partitions, timeout_ms); });
  return partitions;
}

std::string NamesOf(const Offsets& partitions) {
  const size_t others = partitions.size() - 1;
  return NameOf(partitions.begin()->first) + (others ? Concat(" and ", others, " more") : "");
}

}  // namespace tfio
