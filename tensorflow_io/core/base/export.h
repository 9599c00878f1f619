#pragma once

// Marks a function that Python (through ctypes) or TensorFlow finds by name. All else is hidden.
#define TFIO_EXPORT extern "C" __attribute__((visibility("default")))
