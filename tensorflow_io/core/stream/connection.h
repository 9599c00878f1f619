// What a stream service has to provide. Stop rules, batching and delivery are Session's.
#pragma once

#include <chrono>
#include <memory>

#include "tensorflow_io/core/stream/records.h"
#include "tensorflow_io/core/stream/spec.h"

namespace tfio {

// The numbers are shared with python/sources/streams/feed.py.
enum class Flow {
  kQuiet = 0,  // Connected, and nothing more has been sent.
  kBusy = 1,   // Joining, catching up or reconnecting; this is not silence.
  kHeld = 2,   // Nothing more can come until what was delivered is acknowledged.
  kEnded = 3,
};

class Connection {
 public:
  virtual ~Connection() = default;

  // Appends up to `most` records, waiting no longer than `wait` for them. Unless they are
  // `awaited`, the program is busy, and this poll reads ahead of it.
  virtual Flow Poll(int64_t most, std::chrono::milliseconds wait, bool awaited, Records& out) = 0;
  // Silence ends a stream only if this returns true. It may throw if the server does not answer.
  virtual bool ConfirmSilence() = 0;
  // May be called while another thread polls. With `wait`, returns once it is stored, or throws.
  virtual void Commit(const Cursors& cursors, bool wait) = 0;
  // Only the last commit will follow, and it is not worth waiting out an outage for.
  virtual void StartClosing() {}
};

// Opens a connection at `cursors`, adding to them wherever it had to choose the start itself.
using Connector = std::unique_ptr<Connection> (*)(const StreamSpec& spec, Cursors& cursors);

// Call it from a static initializer. The name is the spec's "connector".
bool RegisterConnector(const std::string& name, Connector connector);
std::unique_ptr<Connection> Connect(const StreamSpec& spec, Cursors& cursors);

}  // namespace tfio
