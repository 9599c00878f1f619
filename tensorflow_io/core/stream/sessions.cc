#include "tensorflow_io/core/stream/sessions.h"

#include <unistd.h>

#include <cstdio>
#include <list>
#include <random>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

// Sessions that have ended stay, for the commit at exit. This bounds a loop that makes datasets.
constexpr int64_t kEndedSessions = 16;

struct Entry {
  int64_t number;
  std::string key;
  bool tracked;
  pid_t process;
  std::shared_ptr<Session> session;
};

struct Sessions {
  std::mutex mutex;
  std::list<Entry> entries;  // Newest first.
  bool exiting = false;
};

Sessions& sessions = *new Sessions;

template <typename Predicate>
void CloseIf(bool clean, Predicate&& should_close) {
  std::list<Entry> closing;
  {
    std::lock_guard lock(sessions.mutex);
    for (auto next = sessions.entries.begin(); next != sessions.entries.end();) {
      const auto entry = next++;
      // A forked child must leave its parent's connections alone.
      if (entry->process == getpid() && should_close(*entry)) {
        closing.splice(closing.end(), sessions.entries, entry);
      }
    }
  }
  for (const Entry& entry : closing) {
    try {
      entry.session->Close(clean);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "tensorflow-io: some records will be delivered again: %s\n",
                   error.what());
    }
  }
}

}  // namespace

std::shared_ptr<Session> FindSession(int64_t number) {
  std::lock_guard lock(sessions.mutex);
  for (const Entry& entry : sessions.entries) {
    if (entry.number == number && entry.process == getpid()) return entry.session;
  }
  return nullptr;
}

std::shared_ptr<Session> OpenSession(std::string_view text, StreamPosition start) {
  const StreamSpec spec(text);
  const std::string key = Concat(spec.Get("key"), "/", spec.Get("shard"));
  const int64_t limit = spec.Int("sessions", 8);
  int64_t same = 0, ended = 0;
  CloseIf(true, [&](const Entry& entry) {
    // A tracked session belongs to an iterator, which closes it; but a group has room for just one.
    if (entry.number == start.session || (entry.key == key && limit == 1)) return true;
    if (entry.tracked) return false;
    if (entry.key == key) return entry.session->ended() || ++same >= limit;
    return entry.session->ended() && ++ended > kEndedSessions;
  });
  if (std::lock_guard lock(sessions.mutex); sessions.exiting) {
    throw Error(TF_CANCELLED, "Python is exiting");
  }

  const std::string commit = spec.Get("commit");
  if (!spec.Int("tracked", 0) && (commit == "processed" || commit == "checkpoint")) {
    static std::once_flag warned;
    std::call_once(warned, [] {
      std::fputs(
          "tensorflow-io: this stream is read through steps that hide which records were "
          "processed, so it commits nothing while it runs. explain() names those steps. "
          "Remove them, or pass commit='read'.\n",
          stderr);
    });
  }
  if (start.session == 0) {
    std::random_device random;
    start.session = std::uniform_int_distribution<int64_t>(1, INT64_MAX)(random);
  }
  const auto session = std::make_shared<Session>(spec, start);
  std::lock_guard lock(sessions.mutex);
  sessions.entries.push_front({start.session, key, spec.Int("tracked", 0) != 0, getpid(), session});
  return session;
}

}  // namespace tfio

void tfio_close_stream(int64_t number) {
  tfio::CloseIf(true, [number](const tfio::Entry& entry) { return entry.number == number; });
}

void tfio_close_streams(int clean) {
  {
    std::lock_guard lock(tfio::sessions.mutex);
    tfio::sessions.exiting = true;
  }
  tfio::CloseIf(clean, [](const tfio::Entry&) { return true; });
}
