// A librdkafka consumer, and the blocking requests that we make with it.
//
// The spec's fields here are: servers, timeout_ms, and a "config" of "name=value" for each setting.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/kafka/rdkafka.h"
#include "tensorflow_io/core/stream/spec.h"

namespace tfio {

class PartitionList {
 public:
  rd::PartitionList* get() const { return list_.get(); }
  void Add(const std::string& topic, int32_t partition, int64_t offset) {
    rd::api().topic_partition_list_add(get(), topic.c_str(), partition)->offset = offset;
  }

 private:
  std::unique_ptr<rd::PartitionList, void (*)(rd::PartitionList*)> list_{
      rd::api().topic_partition_list_new(1), rd::api().topic_partition_list_destroy};
};

class KafkaClient {
 public:
  // Runs on the polling thread, and may set the offsets that the partitions start from.
  using OnAssign = std::function<void(rd::PartitionList&)>;

  explicit KafkaClient(const StreamSpec& spec, OnAssign on_assign = nullptr);
  KafkaClient(const KafkaClient&) = delete;
  ~KafkaClient();

  rd::Client* get() const { return client_; }
  std::chrono::milliseconds timeout() const { return timeout_; }
  // From here on, only the caller polls. Before it, requests poll to hear of connection errors.
  void StartConsuming() { consuming_ = true; }
  // Whether the group has given this member its share, which may be empty.
  bool assigned() const;
  // Whether a broker was lost since this was last called. Throws what a callback ran into.
  bool TakeTrouble();

  int PartitionCount(const std::string& topic);
  std::pair<int64_t, int64_t> Watermarks(const std::string& topic, int32_t partition);
  // Leaves out the offsets that the broker has already confirmed.
  void Commit(const PartitionList& offsets, bool wait);
  // Repeats `attempt(timeout_ms)` until it succeeds, fails for good, or the timeout is over.
  void Request(const std::string& what, const std::function<rd::Code(int)>& attempt);
  Error Failure(const std::string& what, rd::Code code, std::string_view detail = "") const;

 private:
  struct Shared;
  struct SentOffset {
    int64_t offset = -1;
    bool confirmed = false;
  };
  using Queue = std::unique_ptr<rd::Queue, void (*)(rd::Queue*)>;

  PartitionList Unconfirmed(const PartitionList& offsets);
  rd::Code NoteAnswer(rd::Event* answer);
  bool GroupHasReached(const PartitionList& offsets);

  const std::string servers_;
  const std::chrono::milliseconds timeout_;
  std::shared_ptr<Shared> shared_;
  rd::Client* client_;
  std::atomic<bool> consuming_{false};
  Queue commit_answers_{nullptr, nullptr};  // To the commits that nobody waits for.
  std::mutex sent_mutex_;
  std::map<std::pair<std::string, int32_t>, SentOffset> last_sent_;  // By topic and partition.
};

}  // namespace tfio
