#include "formats/records/number_table.h"

#include "formats/records/csv_rows.h"
#include "formats/records/elements.h"

namespace nncv {

Tensor read_number_table(const Path& path) {
  Lines lines(path);
  ElementParser numbers(DType::float64);
  int64_t rows = 0, columns = 0;
  for (Record row; read_row(lines, ',', row); ++rows) {
    if (rows == 0) columns = std::ssize(row.fields);
    if (std::ssize(row.fields) != columns)
      fail(code::bad_record, "line {} has {} cells, but the first row has {}", row.line, row.fields.size(), columns);
    try {
      for (const Field& field : row.fields) numbers.add(field.text);
    } catch (const Error& error) {
      fail(code::bad_record, "line {}: {}", row.line, error.what());
    }
  }
  if (rows == 0) fail(code::bad_record, "the file holds no numbers");
  return numbers.take({rows, columns});
}

}  // namespace nncv
