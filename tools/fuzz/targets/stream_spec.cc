#include "tensorflow_io/core/kafka/ranges.h"
#include "tensorflow_io/core/stream/spec.h"
#include "tools/fuzz/targets/fuzzer.h"

void tfio::Parse(std::string_view data) {
  if (data.rfind("tfio-stream", 0) == 0) {
    const StreamSpec spec(data);
    spec.Int("bounded", 0);
    std::vector<std::string> ranges;
    for (const std::string& text : spec.All("range")) {
      ranges.push_back(KafkaRange::Parse(text).Text());
    }
    if (StreamSpec(spec.With("range", ranges)).All("range") != ranges) std::abort();
  } else {
    const std::string text = StreamPosition::Parse(data).Text();
    if (StreamPosition::Parse(text).Text() != text) std::abort();
  }
}
