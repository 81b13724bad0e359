// How much nncv takes of a file. Each limit lies far above what real models need; docs/limits.md explains them.
#pragma once

#include <cstdint>
#include <string>

namespace nncv::limits {

/// The bytes that the process may take. There is no limit until one is set.
int64_t memory();
void set_memory(int64_t bytes);
/// Refuses something that would not fit even by itself.
[[noreturn]] void refuse_memory(const std::string& what, int64_t bytes);

}  // namespace nncv::limits
