#pragma once

#include "formats/records/lines.h"
#include "formats/records/record.h"

namespace nncv {

/// Each line is an object, an array or a single value. The first record says which fields there are.
std::unique_ptr<RecordReader> read_json_lines(Lines lines, const RecordUse& use);

struct JsonArray {
  Ints extents = {};
  /// Strings without their quotes, and all else as it is spelled.
  Texts items = {};
};

/// Reads arrays within arrays, which must be equally long on each level.
JsonArray parse_json_array(std::string_view text);

/// Whether a text is one value that any JSON parser would take, as 7 is but 007 and NaN are not.
bool is_strict_json(std::string_view text);

}  // namespace nncv
