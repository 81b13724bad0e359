#include "formats/records/record.h"

#include "formats/images/image.h"
#include "formats/records/csv_layout.h"
#include "formats/records/csv_rows.h"
#include "formats/records/json_lines.h"
#include "formats/words.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

class CsvReader : public RecordReader {
 public:
  CsvReader(Lines lines, const TableOptions& options, const RecordUse& use) : lines_(std::move(lines)) {
    const CsvLayout layout = find_layout(lines_, options, use);
    separator_ = layout.separator;
    schema.names = layout.names;
    schema.decimal = layout.decimal;
    for (int64_t line = 0; line < layout.lines_above; ++line) lines_.next();
  }

  bool read(Record& record) override {
    if (!read_row(lines_, separator_, record)) return false;
    std::vector<Field>& cells = record.fields;
    const size_t width = schema.names.size();
    while (cells.size() > width && cells.back().text.empty()) cells.pop_back();
    if (cells.size() != width)
      fail(code::bad_record, "line {}, column {}: the row has {} cells, but the table has {} columns{}", record.line,
           std::min(cells.size(), width) + 1, cells.size(), width,
           width == 1 && separator_ == ',' ? "; if that is a decimal comma, pass --decimal comma" : "");
    return true;
  }

  [[nodiscard]] std::optional<double> share_read() const override { return lines_.share_read(); }

 private:
  Lines lines_;
  char separator_;
};

// Hidden files are the leavings of file managers and editors, as macOS's "._photo.jpg" is.
Texts images_below(const Path& folder) {
  Texts names;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (is_image_name(entry->path()) && !entry->is_directory())
      names.push_back(entry->path().lexically_relative(folder));
  }
  if (names.empty()) fail(code::bad_input, "the folder holds no PNG or JPEG image, and no input_0.pb");
  std::ranges::sort(names);
  return names;
}

class FolderReader : public RecordReader {
 public:
  explicit FolderReader(const Path& folder) : names_(images_below(folder)) {
    schema.names = {std::string(file_column)};
    schema.folder = folder;
    schema.place = [this](int64_t line) { return names_[line - 1]; };
  }

  bool read(Record& record) override {
    if (count_ == std::ssize(names_)) return false;
    record.fields = {{names_[count_], Field::Form::text}};
    record.line = record.last_line = ++count_;
    return true;
  }

  [[nodiscard]] std::optional<double> share_read() const override {
    return static_cast<double>(count_) / static_cast<double>(names_.size());
  }

 private:
  Texts names_;
  int64_t count_ = 0;
};

std::string first_text(Lines lines) {
  while (const auto line = lines.next())
    if (!trimmed(*line).empty()) return std::string(trimmed(*line));
  return "";
}

}  // namespace

std::optional<RecordFormat> record_format_of(const Path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".csv") return RecordFormat::csv;
  if (extension == ".tsv") return RecordFormat::tsv;
  if (extension == ".jsonl" || extension == ".ndjson") return RecordFormat::json_lines;
  return std::nullopt;
}

bool holds_records(const Path& path) {
  // A workbook is one too, if only to be refused with the right advice.
  if (path == "-" || record_format_of(path) || extension_of(path) == ".xlsx") return true;
  if (fs::is_directory(path)) return !fs::exists(path / "input_0.pb") && !fs::exists(path / "output_0.pb");
  return fs::is_fifo(path);
}

std::unique_ptr<RecordReader> open_records(const Path& path, const TableOptions& options, const RecordUse& use) {
  if (path != "-" && fs::is_directory(path)) return std::make_unique<FolderReader>(path);
  Lines lines(path, use.while_waiting);
  const std::string start =
      first_text(lines.ahead([](Lines sample) { return !first_text(std::move(sample)).empty(); }));
  // An empty pipe is what a filter that kept nothing gives, but an empty file is what a failed export leaves.
  if (start.empty() && path != "-" && fs::is_regular_file(path)) fail(code::damaged_file, "the file is empty");

  const auto format = record_format_of(path);
  const bool is_json = format ? format == RecordFormat::json_lines : start.starts_with('{') || start.starts_with('[');
  auto reader =
      is_json ? read_json_lines(std::move(lines), use) : std::make_unique<CsvReader>(std::move(lines), options, use);
  reader->schema.folder = path.parent_path();
  return reader;
}

}  // namespace nncv
