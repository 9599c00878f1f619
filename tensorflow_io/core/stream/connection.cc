#include "tensorflow_io/core/stream/connection.h"

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

std::map<std::string, Connector>& Connectors() {
  static auto* connectors = new std::map<std::string, Connector>;
  return *connectors;
}

}  // namespace

bool RegisterConnector(const std::string& name, Connector connector) {
  return Connectors().emplace(name, connector).second;
}

std::unique_ptr<Connection> Connect(const StreamSpec& spec, Cursors& cursors) {
  const auto found = Connectors().find(spec.Get("connector"));
  if (found == Connectors().end()) {
    throw Error(TF_INVALID_ARGUMENT, "this tensorflow-io has no stream connector '",
                spec.Get("connector"), "'; if a later release saved the graph, upgrade");
  }
  return found->second(spec, cursors);
}

}  // namespace tfio
