#include "tensorflow_io/core/table/registry.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/export.h"

namespace tfio {
namespace {

constexpr std::string_view kPrefix = "tfio/1 ";
// Tables hold files open. One that is closed is opened again from its spec when next needed.
constexpr size_t kOpenTables = 128;
std::atomic<size_t> reserved_tables = 0;

struct Slot {
  std::mutex opening;
  std::shared_ptr<Table> table;
  uint64_t used = 0;
};

struct Registry {
  std::map<std::string, LoaderFactory, std::less<>> factories;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Slot>, std::less<>> slots;
  uint64_t clock = 0;
};

Registry& TheRegistry() {
  static Registry* registry = new Registry;
  return *registry;
}

std::shared_ptr<Slot> SlotFor(std::string_view line) {
  Registry& registry = TheRegistry();
  std::lock_guard lock(registry.mutex);
  auto& slots = registry.slots;
  auto found = slots.find(line);
  if (found == slots.end()) {
    if (slots.size() >= kOpenTables + reserved_tables) {
      slots.erase(std::min_element(slots.begin(), slots.end(), [](const auto& a, const auto& b) {
        return a.second->used < b.second->used;
      }));
    }
    found = slots.emplace(line, std::make_shared<Slot>()).first;
  }
  found->second->used = ++registry.clock;
  return found->second;
}

LoaderFactory FactoryFor(std::string_view line) {
  const auto& factories = TheRegistry().factories;
  if (line.substr(0, kPrefix.size()) == kPrefix) {
    line.remove_prefix(kPrefix.size());
    const auto found = factories.find(line.substr(0, line.find(' ')));
    if (found != factories.end()) return found->second;
  }
  throw Error(TF_INVALID_ARGUMENT,
              "this is not a source spec that this tensorflow-io can read; if a later release "
              "saved the graph, upgrade");
}

}  // namespace

size_t ReservedTables() { return reserved_tables; }

bool RegisterLoader(const std::string& name, LoaderFactory factory) {
  return TheRegistry().factories.emplace(name, factory).second;
}

std::string MakeSpec(std::string_view loader, std::string_view key, std::string_view payload) {
  return Concat(kPrefix, loader, " ", key, "\n", payload);
}

std::shared_ptr<Table> OpenTable(std::string_view spec, std::unique_ptr<Loader> opened) {
  const std::string_view line = spec.substr(0, spec.find('\n'));
  const LoaderFactory factory = FactoryFor(line);
  const std::shared_ptr<Slot> slot = SlotFor(line);
  std::lock_guard lock(slot->opening);
  if (!slot->table) {
    if (!opened) opened = factory(spec, spec.substr(std::min(spec.size(), line.size() + 1)));
    slot->table = std::make_shared<Table>(std::move(opened), BlockCache::Global());
  }
  return slot->table;
}

}  // namespace tfio

TFIO_EXPORT void tfio_reserve_tables(size_t count) {
  tfio::reserved_tables = std::max(count, tfio::ReservedTables());
}
