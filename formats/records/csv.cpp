#include "formats/records/csv.h"

#include <utility>

#include "formats/records/csv_layout.h"
#include "formats/records/csv_rows.h"
#include "formats/records/totals.h"

namespace nncv {
namespace {

class CsvReader : public RecordReader {
 public:
  CsvReader(Lines lines, const CsvLayout& layout, const TableOptions& options)
      : lines_(std::move(lines)), separator_(layout.separator), totals_(options.totals), sums_(layout.decimal) {
    schema.names = layout.names;
    schema.decimal = layout.decimal;
    for (int64_t line = 0; line < layout.lines_above; ++line) lines_.next();
  }

  bool read(Record& record) override {
    if (!next_row(record)) return false;
    if (totals_ != "keep" && is_labelled_as_totals(record) && is_totals(record)) {
      totals_lines.push_back(record.line);
      if (!next_row(record)) return false;
    }
    fit_to_columns(record);
    sums_.add(record);
    return true;
  }

  [[nodiscard]] std::optional<double> share_read() const override { return lines_.share_read(); }

 private:
  bool next_row(Record& row) {
    if (ahead_) {
      row = *std::exchange(ahead_, std::nullopt);
      return true;
    }
    const int64_t line_before = lines_.number();
    if (!read_row(lines_, separator_, row)) return false;
    if (const int64_t gap = row.line - line_before - 1; gap != 0 && !is_labelled_as_totals(row)) blank_lines += gap;
    return true;
  }

  // Within the table, such a label may be the name of a category.
  bool is_totals(const Record& row) {
    if (sums_.are_in(row)) return true;
    if (Record next; next_row(next)) {
      ahead_ = std::move(next);
      return false;
    }
    if (totals_ == "skip") return true;
    fail(code::bad_record,
         "line {} is labelled as totals, but does not hold the sums of the rows above; say what to do with --totals "
         "skip "
         "or --totals keep",
         row.line);
  }

  void fit_to_columns(Record& record) const {
    std::vector<Field>& cells = record.fields;
    const size_t width = schema.names.size();
    while (cells.size() > width && cells.back().text.empty()) cells.pop_back();
    if (cells.size() != width)
      fail(code::bad_record, "line {}, column {}: the row has {} cells, but the table has {} columns{}", record.line,
           std::min(cells.size(), width) + 1, cells.size(), width,
           width == 1 && separator_ == ',' ? "; if that is a decimal comma, pass --decimal comma" : "");
  }

  Lines lines_;
  char separator_;
  std::string totals_;
  ColumnSums sums_;
  std::optional<Record> ahead_;
};

}  // namespace

std::unique_ptr<RecordReader> read_csv(Lines lines, const TableOptions& options, const RecordUse& use) {
  const CsvLayout layout = find_layout(lines, options, use);
  return std::make_unique<CsvReader>(std::move(lines), layout, options);
}

}  // namespace nncv
