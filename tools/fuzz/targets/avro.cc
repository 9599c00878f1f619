// The input is a mode, then a plan as Avro bytes, then records.

#include "tensorflow_io/core/records/avro.h"

#include "tensorflow_io/core/records/avro_features.h"
#include "tools/fuzz/targets/fuzzer.h"

void tfio::Parse(std::string_view data) {
  avro::Cursor input(data);
  const int64_t count = input.Below(8, "no such mode");
  const std::string_view plan = input.Bytes(), records = input.Fixed(input.left());
  if (!count) {
    avro::ParseFeatures(plan, {records, records});
    return;
  }
  std::vector<char> kept(records.size());
  std::vector<int64_t> offsets(count + 1);
  tfio_avro_split(plan.data(), plan.size(), records.data(), records.size(), count, kept.data(),
                  offsets.data());
}
