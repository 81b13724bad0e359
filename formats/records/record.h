// A data set as a stream of records: the rows of a CSV file, JSON Lines, the images in a folder, or frames of sound.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "formats/io/files.h"
#include "formats/records/numerals.h"
#include "formats/records/table_options.h"
#include "graph/attribute.h"
#include "graph/tensors/tensor.h"

namespace nncv {

struct Field {
  enum class Form {
    /// A CSV cell with no quotes, which may be a number or a text.
    bare,
    /// A quoted cell, or a JSON string.
    text,
    /// Any other JSON value, as it is spelled.
    json,
    /// A key that this record lacks.
    absent,
  };
  std::string text = {};
  Form form = Form::absent;
  /// From 1. In a CSV file it counts cells, and in JSON Lines bytes.
  int64_t column = 0;
  /// A bare cell as it stands, if it has spaces around its text. Else empty.
  std::string padded = {};
};

struct Record {
  /// The two differ where a quoted cell holds line ends.
  int64_t line = 0, last_line = 0;
  std::vector<Field> fields = {};
  /// In a frame of sound, its samples as [length, channels].
  std::optional<Tensor> sound = {};
};

enum class RecordFormat { csv, tsv, json_lines };

/// The format that a file's extension names.
std::optional<RecordFormat> record_format_of(const Path& path);

/// What holds for all the records of a source.
struct Schema {
  RecordFormat format = RecordFormat::csv;
  /// One for each field, which is empty where the source gives it no name.
  Texts names = {};
  DecimalMark decimal = {};
  /// Where the files that records name are to be found.
  Path folder = {};
  /// Whether each record is known to name an image.
  bool lists_images = false;
  /// Where a record is, as in "line 7". Any thread may ask.
  std::function<std::string(int64_t line)> place = [](int64_t line) { return fmt::format("line {}", line); };
};

class RecordReader {
 public:
  RecordReader() = default;
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  virtual ~RecordReader() = default;

  /// Fills in the next record, with a field for each of the schema's names. False at the end.
  virtual bool read(Record& record) = 0;
  /// Nothing for a pipe.
  [[nodiscard]] virtual std::optional<double> share_read() const = 0;

  Schema schema;
  /// The lines that were passed over so far: blank ones above a record, and rows of totals.
  int64_t blank_lines = 0;
  Ints totals_lines;
};

/// What the records are wanted for, which helps to tell a header from a title or from data.
struct RecordUse {
  std::function<bool(const std::string&)> knows_name = [](const std::string&) { return false; };
  bool takes_text = false;
  /// Whether a line that is a JSON array is a list of fields, and not one field.
  bool splits_arrays = false;
  /// As `Lines` takes it.
  std::function<void()> while_waiting = {};
};

/// Whether a path is "-", a pipe, a file with a record format's extension, or a folder that is not of `.pb` files.
bool holds_records(const Path& path);

/// A folder gives a record for each image in or below it, sorted by name, with the one field `file_column`. A
/// sound file gives its frames, which start at the second in `time_column`.
std::unique_ptr<RecordReader> open_records(const Path& path, const TableOptions& options, const RecordUse& use);
inline constexpr std::string_view file_column = "file", time_column = "time";

}  // namespace nncv
