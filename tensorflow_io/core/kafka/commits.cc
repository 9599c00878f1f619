// How a KafkaClient commits offsets.
//
// A session ends by repeating all its commits. Sending one that has arrived does harm: it fails if
// the broker has gone or the group is rebalancing, and it rewinds a partition that another member
// has taken over. So the client keeps the broker's answers, and sends only what is still open.

#include <algorithm>
#include <utility>

#include "tensorflow_io/core/kafka/client.h"

namespace tfio {

using rd::api;

void KafkaClient::Commit(const PartitionList& offsets, bool wait) {
  while (rd::Event* answer = api().queue_poll(commit_answers_.get(), 0)) NoteAnswer(answer);
  const PartitionList open = Unconfirmed(offsets);
  if (open.get()->count == 0) return;
  if (!wait) {
    api().commit_queue(client_, open.get(), commit_answers_.get(), nullptr, nullptr);
    return;
  }
  // The answer goes to a queue of our own, since a plain blocking commit has no time limit.
  const Queue answers(api().queue_new(client_), api().queue_destroy);
  rd::Code code = api().commit_queue(client_, open.get(), answers.get(), nullptr, nullptr);
  if (code != rd::kOk) throw Failure("commit offsets", code);
  Request("commit offsets", [&](int timeout_ms) {
    rd::Event* answer = api().queue_poll(answers.get(), timeout_ms);
    if (!answer) return rd::kTimedOut;
    code = NoteAnswer(answer);
    return rd::kOk;
  });
  if (code != rd::kOk && !GroupHasReached(open)) {
    throw Error(TF_ABORTED, "Kafka at ", servers_, " refused the commit: ", api().err2str(code));
  }
}

// Also notes that the result is about to be sent.
PartitionList KafkaClient::Unconfirmed(const PartitionList& offsets) {
  std::lock_guard lock(sent_mutex_);
  PartitionList open;
  for (const rd::Partition& partition : *offsets.get()) {
    SentOffset& last = last_sent_[{partition.topic, partition.partition}];
    if (last.offset == partition.offset && last.confirmed) continue;
    last = {partition.offset, false};
    open.Add(partition.topic, partition.partition, partition.offset);
  }
  return open;
}

// Destroys the answer, and returns its error.
rd::Code KafkaClient::NoteAnswer(rd::Event* answer) {
  const std::unique_ptr<rd::Event, void (*)(rd::Event*)> owned(answer, api().event_destroy);
  rd::Code code = api().event_error(answer);
  const rd::PartitionList* partitions = api().event_topic_partition_list(answer);
  if (code != rd::kOk || !partitions) return code;
  std::lock_guard lock(sent_mutex_);
  for (const rd::Partition& partition : *partitions) {
    SentOffset& last = last_sent_[{partition.topic, partition.partition}];
    if (partition.error != rd::kOk) {
      code = partition.error;
    } else if (last.offset == partition.offset) {
      last.confirmed = true;
    }
  }
  return code;
}

// A refusal costs nothing if an earlier commit, ours or another member's, got at least as far.
bool KafkaClient::GroupHasReached(const PartitionList& offsets) {
  constexpr int kTimeoutMs = 2000;
  PartitionList stored;
  for (const rd::Partition& each : *offsets.get()) stored.Add(each.topic, each.partition, -1);
  if (api().committed(client_, stored.get(), kTimeoutMs) != rd::kOk) return false;
  return std::equal(offsets.get()->begin(), offsets.get()->end(), stored.get()->begin(),
                    [](const rd::Partition& ours, const rd::Partition& theirs) {
                      return theirs.error == rd::kOk && theirs.offset >= ours.offset;
                    });
}

}  // namespace tfio
