// Lets a waiting kernel notice Ctrl-C. Python's own handler only sets a flag, which nothing reads
// while the main thread is inside TensorFlow.
#pragma once

#include "tensorflow_io/core/base/export.h"

namespace tfio {

// How many times SIGINT has arrived while we were watching.
int InterruptCount();

}  // namespace tfio

// Puts our counter in front of the current SIGINT handler. A later signal() call removes it.
TFIO_EXPORT void tfio_watch_interrupts();
