// The consume loop, which reading given ranges and reading as a group share.
//
// A record's partition is "topic:number", and its cursor the next offset. Anything from a "#" on
// tells apart several ranges of one partition.
//
// Note [Silence]
// librdkafka reconnects for ever and without a word, and any broker serves metadata, but records
// come only from a partition's leader. So silence counts only once every partition has reported its
// end, and it ends a stream only if each leader then confirms that end.
#pragma once

#include <optional>

#include "tensorflow_io/core/kafka/client.h"
#include "tensorflow_io/core/kafka/commits.h"
#include "tensorflow_io/core/kafka/inbox.h"
#include "tensorflow_io/core/stream/connection.h"

namespace tfio {

class KafkaConsumer : public Connection {
 public:
  Flow Poll(int64_t most, std::chrono::milliseconds wait, bool, Records& out) override;
  bool ConfirmSilence() override;
  void Commit(const Cursors& cursors, bool wait) override;
  void StartClosing() override { client_.StartClosing(); }

 protected:
  static constexpr int64_t kBehind = -1;

  KafkaConsumer(const StreamSpec& spec, KafkaClient::OnRebalance on_rebalance, bool assigns_once);

  static Offsets OffsetsOf(const Cursors& cursors);

  // The name under which to deliver a message, or null to drop it.
  virtual const std::string* Admit(const char* topic, int32_t partition, int64_t offset) = 0;
  virtual void OnEndOfPartition(const char* topic, int32_t partition, int64_t offset) = 0;
  // For each partition that is being read, the end that it has reached, or kBehind.
  virtual Offsets ReachedEnds() const = 0;
  // Is told where the leaders say that those partitions end.
  virtual void CheckEnds(const Offsets&) const {}
  virtual bool is_joining() const { return false; }
  virtual bool ended() const { return false; }

  KafkaClient client_;
  Commits commits_;

 private:
  using Clock = std::chrono::steady_clock;

  void Handle(const rd::Message& message, Records& out);
  void HandleEvent(const rd::Message& message);
  void AddDetails(const rd::Message& message, Records& out);
  Flow WhenSilent();
  bool AskLeaders(Offsets& ends);

  Inbox inbox_;
  const bool details_;
  const int ask_timeout_ms_;
  std::optional<Clock::time_point> away_since_;
  Clock::time_point last_news_;  // The last record, or the last question to the leaders.
};

}  // namespace tfio
