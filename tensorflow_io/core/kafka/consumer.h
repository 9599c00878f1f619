// The consume loop, which reading given ranges and reading as a group share.
//
// A record's partition is "topic:number", and its cursor the next offset. Anything from a "#" on
// tells apart several ranges of one partition.
#pragma once

#include <optional>

#include "tensorflow_io/core/kafka/client.h"
#include "tensorflow_io/core/stream/connection.h"

namespace tfio {

class KafkaConsumer : public Connection {
 public:
  Flow Poll(int64_t most, std::chrono::milliseconds wait, Records& out) override;
  void Verify() override;
  void Commit(const Cursors& cursors, bool wait) override;

 protected:
  KafkaConsumer(const StreamSpec& spec, KafkaClient::OnAssign on_assign);

  // The name under which to deliver a message, or null to drop it.
  virtual const std::string* Admit(const char* topic, int32_t partition, int64_t offset) = 0;
  virtual void OnEndOfPartition(const char* topic, int32_t partition) = 0;
  // kQuiet or kBusy, for when no message is waiting.
  virtual Flow State() const = 0;
  virtual bool ended() const { return false; }

  KafkaClient client_;

 private:
  using Clock = std::chrono::steady_clock;

  void Handle(const rd::Message& message, Records& out);
  void AddDetails(const rd::Message& message, Records& out);
  rd::Code Ping(int timeout_ms);
  Flow WhenSilent();

  const bool details_;
  bool troubled_ = false;
  std::optional<Clock::time_point> busy_since_;
};

}  // namespace tfio
