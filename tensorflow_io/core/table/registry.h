// Finds the table that a spec names, opening it if this process has not.
//
// A spec is stored in graphs, so its format is versioned:
//   "tfio/1 " loader " " key "\n" payload
// The first line identifies the table. The payload is all that the loader needs to open it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tensorflow_io/core/table/table.h"

namespace tfio {

using LoaderFactory = std::unique_ptr<Loader> (*)(std::string_view spec, std::string_view payload);

// Call it from a static initializer.
bool RegisterLoader(const std::string& name, LoaderFactory factory);

std::string MakeSpec(std::string_view loader, std::string_view key, std::string_view payload);

// `opened`, if given, saves opening the same files a second time.
std::shared_ptr<Table> OpenTable(std::string_view spec, std::unique_ptr<Loader> opened = nullptr);

// How many more tables than usual stay open, because a mix reads that many in turn.
size_t ReservedTables();

}  // namespace tfio
