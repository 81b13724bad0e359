#pragma once

#include <string>

namespace nncv {

/// What a user can say about a file of records. The rest is found from the file.
struct TableOptions {
  /// The columns that feed the inputs: names, numbers from 1, ranges, or INPUT=COLUMN, with commas between.
  std::string columns = {};
  /// The line of a CSV file that names the columns, or 0 if none does.
  int header = -1;
  /// "point" or "comma".
  std::string decimal = {};
  /// What becomes of the spaces around a text with no quotes: "keep" or "trim".
  std::string spaces = {};
  /// What becomes of a last row that is labelled as totals: "keep" or "skip".
  std::string totals = {};
  /// For sound: how many samples make a record, and how far apart records start, if not as far.
  int frame = 0, hop = 0;

  bool operator==(const TableOptions&) const = default;
};

}  // namespace nncv
