#pragma once

#include "formats/records/record.h"

namespace nncv {

/// Tells a spreadsheet's row of totals from a record, by adding up some columns of the records above it.
class ColumnSums {
 public:
  explicit ColumnSums(DecimalMark decimal) : decimal_(decimal) {}

  void add(const Record& record);
  /// Whether a row is labelled as totals, and its numbers are the sums so far.
  [[nodiscard]] bool are_in(const Record& row) const;

 private:
  struct Sum {
    double total = 0, magnitude = 0;
  };
  [[nodiscard]] std::optional<double> number_in(const Field& field) const;

  DecimalMark decimal_;
  /// By column.
  std::map<size_t, Sum> sums_;
  int64_t count_ = 0;
};

/// Whether a row's first cell that is filled says "Total" or the like, and has numbers beside it.
bool is_labelled_as_totals(const Record& row);

}  // namespace nncv
