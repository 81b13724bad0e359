// Files that are mapped into memory for reading.
#pragma once

#include <memory>
#include <string_view>

namespace nncv {

/// Owns a mapping, and undoes it at the end.
std::shared_ptr<const void> own_mapping(std::string_view bytes);

/// Gives back the memory that these bytes take, if they lie in such a mapping. They can still be read.
void release_pages(std::string_view bytes);

}  // namespace nncv
