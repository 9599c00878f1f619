#include "tensorflow_io/core/kafka/rdkafka.h"

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/shared_library.h"

namespace tfio::rd {
namespace {

Api Load() {
  const SharedLibrary library = SharedLibrary::Find(
      {"confluent_kafka.libs/librdkafka*.so*", "confluent_kafka/.dylibs/librdkafka*.dylib"},
      {"librdkafka.so.1", "librdkafka.1.dylib"}, "rd_kafka_incremental_assign");
  if (!library.ok()) {
    throw Error(TF_FAILED_PRECONDITION, "Kafka needs librdkafka. In a clone of the tensorflow-io ",
                "repository, run: pip install \".[kafka]\". Tried:", library.attempts());
  }
  Api api;
#define TFIO_BIND(name, ...) library.Bind("rd_kafka_" #name, api.name);
  TFIO_RDKAFKA_FUNCTIONS(TFIO_BIND)
  library.Bind("rd_kafka_new", api.create);
  return api;
}

}  // namespace

const Api& api() {
  static const Api api = Load();
  return api;
}

}  // namespace tfio::rd
