#include "formats/records/record.h"

#include "formats/io/words.h"
#include "formats/records/csv.h"
#include "formats/records/image_folder.h"
#include "formats/records/json_lines.h"
#include "formats/records/sound_frames.h"
#include "formats/tensors/sound.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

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
  if (path != "-" && fs::is_directory(path)) return read_image_folder(path);
  if (is_sound_file_name(path))
    return read_sound_frames(path, options.frame, options.hop > 0 ? options.hop : options.frame);
  Lines lines(path, use.while_waiting);
  const std::string start =
      first_text(lines.ahead([](Lines sample) { return !first_text(std::move(sample)).empty(); }));
  // An empty pipe is what a filter that kept nothing gives, but an empty file is what a failed export leaves.
  if (start.empty() && path != "-" && fs::is_regular_file(path)) fail(code::damaged_file, "the file is empty");

  const auto format = record_format_of(path);
  const bool is_json = format ? format == RecordFormat::json_lines : start.starts_with('{') || start.starts_with('[');
  auto reader = is_json ? read_json_lines(std::move(lines), use) : read_csv(std::move(lines), options, use);
  reader->schema.folder = path.parent_path();
  return reader;
}

}  // namespace nncv
