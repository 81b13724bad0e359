#pragma once

#include "formats/records/lines.h"
#include "formats/records/record.h"

namespace nncv {

/// How a CSV file was saved.
struct CsvLayout {
  char separator = ',';
  DecimalMark decimal = {};
  /// One for each column; all are empty if there is no header.
  Texts names = {};
  /// How many lines the titles and the header take.
  int64_t lines_above = 0;
};

/// Finds it from the first lines, and takes none of them. Where they can be read two ways, it says so and fails.
CsvLayout find_layout(Lines& lines, const TableOptions& options, const RecordUse& use);

}  // namespace nncv
