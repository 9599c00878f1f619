// A stream whose client is a Python library. Its other half is python/sources/streams/feed.py.

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/stream/connection.h"

namespace tfio {
namespace {

Array TextOf(const Cursors& cursors) { return Array::String(StreamPosition{0, 0, cursors}.Text()); }

void AddAll(const Array& numbers, std::vector<int64_t>& out) {
  for (int64_t i = 0, count = numbers.size(); i < count; ++i) out.push_back(numbers.int64_at(i));
}

class PythonConnection : public Connection {
 public:
  PythonConnection(const StreamSpec& spec, Cursors& cursors) {
    const auto results =
        CallPython("stream.open", Arguments(Array::String(spec.With("", {})), TextOf(cursors)));
    handle_ = results.at(0).int64_at();
    cursors = StreamPosition::Parse(results.at(1).string_at()).cursors;
  }

  ~PythonConnection() override {
    try {
      Call("stream.close");
    } catch (const std::exception&) {
      // Python is exiting, which closes the client too.
    }
  }

  Flow Poll(int64_t most, std::chrono::milliseconds wait, bool awaited, Records& out) override {
    const auto results =
        Call("stream.poll", Array::Int64(most), Array::Int64(wait.count()), Array::Int64(awaited));
    if (results.size() > 1) {
      size_t next = 1;
      for (Texts* texts : {&out.values, &out.keys, &out.partitions, &out.cursors, &out.ids,
                           &out.header_names, &out.header_values}) {
        texts->AddAll(results.at(next++));
      }
      for (auto* numbers : {&out.header_counts, &out.timestamps, &out.tombstones}) {
        AddAll(results.at(next++), *numbers);
      }
    }
    return static_cast<Flow>(results.at(0).int64_at());
  }

  bool ConfirmSilence() override {
    Call("stream.verify");
    return true;
  }

  void Commit(const Cursors& cursors, bool wait) override {
    Call("stream.commit", TextOf(cursors), Array::Int64(wait));
  }

 private:
  template <typename... Arrays>
  std::vector<Array> Call(const char* function, Arrays... arrays) {
    return CallPython(function, Arguments(Array::Int64(handle_), arrays...));
  }

  int64_t handle_;
};

const bool registered = RegisterConnector(
    "python", [](const StreamSpec& spec, Cursors& cursors) -> std::unique_ptr<Connection> {
      return std::make_unique<PythonConnection>(spec, cursors);
    });

}  // namespace
}  // namespace tfio
