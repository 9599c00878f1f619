// Reads the spec's "topic" fields as a member of a consumer group. Its "reset" says where a
// partition with no committed offset starts: "earliest", "latest" or "error".

#include "tensorflow_io/core/kafka/consumer.h"

namespace tfio {
namespace {

class GroupConsumer : public KafkaConsumer {
 public:
  GroupConsumer(const StreamSpec& spec, const Cursors& cursors)
      : KafkaConsumer(spec, [this](rd::PartitionList& list) { ChooseOffsets(list); }),
        reset_(spec.Get("reset")),
        commits_(spec.Get("commit") != "never"),
        restored_(cursors) {
    PartitionList topics;
    Verify();
    for (const std::string& topic : spec.All("topic")) {
      if (topic[0] != '^') client_.PartitionCount(topic);  // One that starts so is a pattern.
      topics.Add(topic, -1, -1);
    }
    client_.StartConsuming();
    const rd::Code code = rd::api().subscribe(client_.get(), topics.get());
    if (code != rd::kOk) throw client_.Failure("join the group", code);
  }

 private:
  // librdkafka has one setting for "never committed" and "removed by retention". We keep it at
  // "error" for the second, and settle the first here.
  void ChooseOffsets(rd::PartitionList& list) {
    if (list.count == 0) return;
    client_.Request("get the group's offsets", [&](int timeout_ms) {
      return rd::api().committed(client_.get(), &list, timeout_ms);
    });
    PartitionList chosen;
    for (rd::Partition& partition : list) {
      const std::string name = Concat(partition.topic, ":", partition.partition);
      if (partition.error != rd::kOk)
        throw client_.Failure("get the offset of " + name, partition.error);
      if (const auto cursor = restored_.find(name); cursor != restored_.end()) {
        partition.offset = ParseInt(cursor->second, "an offset");
      } else if (partition.offset < 0) {
        if (reset_ == "error") {
          throw Error(TF_FAILED_PRECONDITION, "the group has no offset for Kafka partition ", name,
                      ", and auto.offset.reset is error. Set it to earliest or latest.");
        }
        const auto [low, high] = client_.Watermarks(partition.topic, partition.partition);
        partition.offset = reset_ == "earliest" ? low : high;
        chosen.Add(partition.topic, partition.partition, partition.offset);
      }
    }
    // After a crash, "latest" must mean this moment, not the moment of the restart.
    if (commits_ && chosen.get()->count) client_.Commit(chosen, false);
    // By a later rebalance, other members will have moved on from the checkpoint.
    restored_.clear();
  }

  const std::string* Admit(const char* topic, int32_t partition, int64_t) override {
    if (partition != partition_ || topic_ != topic) {
      topic_ = topic;
      partition_ = partition;
      name_ = Concat(topic, ":", partition);
    }
    return &name_;
  }

  void OnEndOfPartition(const char*, int32_t) override {}

  Flow State() const override { return client_.assigned() ? Flow::kQuiet : Flow::kBusy; }

  const std::string reset_;
  const bool commits_;
  Cursors restored_;
  std::string topic_, name_;
  int32_t partition_ = -1;
};

const bool registered = RegisterConnector(
    "kafka-group", [](const StreamSpec& spec, Cursors& cursors) -> std::unique_ptr<Connection> {
      return std::make_unique<GroupConsumer>(spec, cursors);
    });

}  // namespace
}  // namespace tfio
