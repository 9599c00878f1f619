// Reads the spec's ranges: side by side, or one after another if it has "in_turn=1".

#include <algorithm>

#include "tensorflow_io/core/kafka/consumer.h"
#include "tensorflow_io/core/kafka/ranges.h"

namespace tfio {
namespace {

class RangeConsumer : public KafkaConsumer {
 public:
  RangeConsumer(const StreamSpec& spec, Cursors& cursors)
      : KafkaConsumer(spec, nullptr),
        in_turn_(spec.Int("in_turn", 0)),
        bounded_(spec.Int("bounded", 0)) {
    const std::vector<std::string> texts = spec.All("range");
    const int64_t shards = std::max<int64_t>(1, spec.Int("shards", 1));
    for (size_t i = std::max<int64_t>(0, spec.Int("shard", 0)); i < texts.size(); i += shards) {
      Reading reading{KafkaRange::Parse(texts[i]), "", false};
      KafkaRange& range = reading.range;
      reading.name = Concat(range.topic, ":", range.partition, in_turn_ ? Concat("#", i) : "");
      // Asking also proves that the broker is there. "Earliest" is pinned now, so that whatever
      // retention removes from here on is an error.
      const int64_t low = client_.Watermarks(range.topic, range.partition).first;
      const int64_t start = range.start == KafkaRange::kEarliest ? low : range.start;
      const auto cursor = cursors.emplace(reading.name, std::to_string(start)).first;
      range.start = ParseInt(cursor->second, "an offset");
      if (range.stop == KafkaRange::kNever || range.start < range.stop) waiting_.push_back(reading);
    }
    client_.StartConsuming();
    AssignNext();
  }

 private:
  struct Reading {
    KafkaRange range;
    std::string name;
    bool caught_up;
  };

  void AssignNext() {
    const auto end = in_turn_ && !waiting_.empty() ? waiting_.begin() + 1 : waiting_.end();
    active_.assign(waiting_.begin(), end);
    waiting_.erase(waiting_.begin(), end);
    PartitionList list;
    for (const Reading& reading : active_) {
      list.Add(reading.range.topic, reading.range.partition, reading.range.start);
    }
    const rd::Code code = rd::api().assign(client_.get(), list.get());
    if (code != rd::kOk) throw client_.Failure("start reading", code);
  }

  std::vector<Reading>::iterator Find(const char* topic, int32_t partition) {
    return std::find_if(active_.begin(), active_.end(), [&](const Reading& reading) {
      return reading.range.partition == partition && reading.range.topic == topic;
    });
  }

  void Finish(std::vector<Reading>::iterator reading) {
    PartitionList list;
    list.Add(reading->range.topic, reading->range.partition, 0);
    active_.erase(reading);
    if (active_.empty()) return AssignNext();
    rd::api().pause_partitions(client_.get(), list.get());
  }

  // Compaction and transactions leave gaps, so the offset before `stop` may never come.
  const std::string* Admit(const char* topic, int32_t partition, int64_t offset) override {
    const auto reading = Find(topic, partition);
    if (reading == active_.end()) return nullptr;
    const int64_t stop = reading->range.stop;
    if (stop == KafkaRange::kNever || offset + 1 < stop) return &reading->name;
    last_name_ = reading->name;
    Finish(reading);
    return offset < stop ? &last_name_ : nullptr;
  }

  void OnEndOfPartition(const char* topic, int32_t partition) override {
    const auto reading = Find(topic, partition);
    if (reading == active_.end()) return;
    reading->caught_up = true;
    if (bounded_) Finish(reading);
  }

  Flow State() const override {
    const auto caught_up = [](const Reading& reading) { return reading.caught_up; };
    return std::all_of(active_.begin(), active_.end(), caught_up) ? Flow::kQuiet : Flow::kBusy;
  }

  bool ended() const override { return active_.empty(); }

  const bool in_turn_, bounded_;
  std::vector<Reading> active_, waiting_;
  std::string last_name_;
};

const bool registered = RegisterConnector(
    "kafka", [](const StreamSpec& spec, Cursors& cursors) -> std::unique_ptr<Connection> {
      return std::make_unique<RangeConsumer>(spec, cursors);
    });

}  // namespace
}  // namespace tfio
