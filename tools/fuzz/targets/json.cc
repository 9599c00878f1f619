#include "tensorflow_io/core/records/json.h"

#include "tools/fuzz/targets/fuzzer.h"

void tfio::Parse(std::string_view data) {
  static const records::JsonField fields[] = {
      {"/a", TF_INT32, {}},         {"/b", TF_FLOAT, {-1}},    {"/c/d", TF_STRING, {}},
      {"/e/1", TF_UINT64, {2, -1}}, {"/f~1", TF_BOOL, {2, 2}}, {"", TF_DOUBLE, {-1}}};
  if (data.empty()) return;
  const uint8_t mode = data[0];
  data.remove_prefix(1);
  records::DecodeJson({data}, mode & 8, {fields[mode % 8 % 6]});
}
