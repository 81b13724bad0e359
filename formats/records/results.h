// Writes what a model gave for each record, as CSV or JSON Lines that read back to the same values.
#pragma once

#include "formats/records/record.h"

namespace nncv {

/// One output, for some records in a row.
struct ResultField {
  std::string name;
  /// The first axis runs over the records.
  Tensor values;
  /// For an output that is a map, the key of each of a record's values.
  Texts keys = {};
};

struct Results {
  int64_t count = 0;
  /// The fields that are copied from the input, record by record.
  std::vector<Field> kept = {};
  std::vector<ResultField> fields = {};
};

class ResultWriter {
 public:
  /// `decimal` is that of the kept fields.
  explicit ResultWriter(RecordFormat format, Texts kept_names = {}, DecimalMark decimal = {});

  /// A line for each record, after a header the first time if the format has one. In CSV, an output with several
  /// values takes a column for each: `y__0`, `y__1` and so on.
  std::string lines_of(const Results& results);

 private:
  [[nodiscard]] std::string kept_text(const Field& field) const;
  [[nodiscard]] std::string text_value(std::string_view text) const;
  [[nodiscard]] Texts value_texts(const Tensor& values) const;
  std::string start(const Results& results);

  bool is_json_;
  char separator_;
  Texts kept_names_;
  DecimalMark decimal_;
  /// How many values each output had in the first record.
  std::optional<Ints> widths_;
};

}  // namespace nncv
