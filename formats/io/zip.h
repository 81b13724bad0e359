#pragma once

#include <string>

#include "formats/io/files.h"

namespace nncv {

struct ZipMember {
  std::string name;
  Bytes bytes;
};

inline bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6"); }

/// The files of an archive, in their order.
std::vector<ZipMember> read_zip(const Bytes& archive);
/// Stores the members uncompressed. The same members give the same bytes.
void write_zip(const Path& path, const std::vector<ZipMember>& members);

}  // namespace nncv
