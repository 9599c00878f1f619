// The sessions that are open in this process, by the number that their positions carry.
#pragma once

#include <memory>
#include <string_view>

#include "tensorflow_io/core/base/export.h"
#include "tensorflow_io/core/stream/session.h"

namespace tfio {

// Null if there is none.
std::shared_ptr<Session> FindSession(int64_t number);
// Opens one, in place of any with the same number. With the number 0, it gets a new one.
//
// Nothing tells us when tf.data drops a plain iterator. So this also closes older sessions with the
// spec's "key" and "shard": those that have ended, and those past the spec's "sessions" limit.
std::shared_ptr<Session> OpenSession(std::string_view spec, StreamPosition start);

}  // namespace tfio

// Failures to commit are written to stderr: they mean only that records will come again.
TFIO_EXPORT void tfio_close_stream(int64_t number);
// For exit. No session can be opened afterwards.
TFIO_EXPORT void tfio_close_streams(int clean);
