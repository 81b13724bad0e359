#include "formats/records/results.h"

#include <set>
#include <span>

#include "formats/io/json_text.h"
#include "formats/io/words.h"
#include "formats/records/csv_rows.h"
#include "formats/records/elements.h"
#include "formats/records/json_lines.h"

namespace nncv {
namespace {

using Items = std::span<const std::string>;

int64_t width_of(const ResultField& field) { return product(drop(field.values.extents(), 1)); }

// As Neural Network Console names them.
Texts result_columns(const ResultField& field) {
  if (width_of(field) == 1 && field.keys.empty()) return {field.name};
  return mapped(iota(0, width_of(field)), [&](int64_t k) {
    return fmt::format("{}__{}{}", field.name, k, field.keys.empty() ? "" : ":" + field.keys[k]);
  });
}

std::string name_cell(const std::string& name) {
  const bool is_plain = name.find_first_of(",;\t\r\n") == std::string::npos && trimmed(name) == name &&
                        text_cell(name).size() == name.size() + 2;
  return is_plain ? name : text_cell(name);
}

void append_array(std::string& line, std::span<const int64_t> extents, Items items) {
  if (extents.empty()) {
    line += items[0];
    return;
  }
  line += '[';
  for (int64_t row = 0; row < extents[0]; ++row) {
    const size_t length = items.size() / extents[0];
    if (row > 0) line += ',';
    append_array(line, extents.subspan(1), items.subspan(row * length, length));
  }
  line += ']';
}

void append_json(std::string& line, const ResultField& field, Items items) {
  if (field.keys.empty()) return append_array(line, std::span(field.values.extents()).subspan(1), items);
  const auto member = [&](int64_t k) { return json_string(field.keys[k]) + ':' + items[k]; };
  line += fmt::format("{{{}}}", fmt::join(mapped(iota(0, std::ssize(items)), member), ","));
}

}  // namespace

ResultWriter::ResultWriter(RecordFormat format, Texts kept_names, DecimalMark decimal)
    : is_json_(format == RecordFormat::json_lines),
      separator_(format == RecordFormat::tsv ? '\t' : ','),
      kept_names_(std::move(kept_names)),
      decimal_(decimal) {}

std::string ResultWriter::text_value(std::string_view text) const {
  return is_json_ ? json_string(text) : text_cell(text);
}

// JSON has no numbers for NaN and the infinities, and no complex ones, so those are strings there.
Texts ResultWriter::value_texts(const Tensor& values) const {
  Texts texts = exact_texts(values);
  const bool is_text = values.dtype() == DType::string, is_truth = values.dtype() == DType::boolean;
  for (std::string& text : texts)
    if (is_text || (is_json_ && !is_truth && std::isdigit(text.back()) == 0)) text = text_value(text);
  return texts;
}

std::string ResultWriter::kept_text(const Field& field) const {
  if (field.form == Field::Form::absent || (field.form == Field::Form::bare && field.text.empty()))
    return is_json_ ? "null" : "";
  if (field.form == Field::Form::text) return text_value(field.text);

  std::string plain = field.text;
  if (decimal_.mark == ',' && !plain.contains('.')) std::ranges::replace(plain, ',', '.');
  const bool is_number = is_numeral(plain) && is_strict_json(plain);
  if (is_number) return plain;
  return is_json_ && field.form == Field::Form::json && is_strict_json(field.text) ? field.text
                                                                                   : text_value(field.text);
}

// What comes before the first record.
std::string ResultWriter::start(const Results& results) {
  widths_ = mapped(results.fields, width_of);
  Texts names = kept_names_;
  for (const ResultField& field : results.fields)
    names = concat(names, is_json_ ? Texts{field.name} : result_columns(field));
  std::set<std::string> seen;
  for (const std::string& name : names)
    if (!seen.insert(name).second) fail(code::usage, "two columns of the result would be called \"{}\"", name);
  return is_json_ ? "" : fmt::format("{}\n", fmt::join(mapped(names, name_cell), std::string(1, separator_)));
}

std::string ResultWriter::lines_of(const Results& results) {
  std::string lines = widths_ ? "" : start(results);
  const std::vector<ResultField>& fields = results.fields;
  const Ints widths = mapped(fields, width_of);
  for (size_t k = 0; k < fields.size() && !is_json_; ++k)
    if (widths[k] != (*widths_)[k])
      fail(code::unsupported,
           "\"{}\" has {} values for one record and {} for another, so no table can hold it; write JSON Lines, with -o "
           "FILE.jsonl or --json",
           fields[k].name, (*widths_)[k], widths[k]);

  const auto texts = mapped(fields, [&](const ResultField& field) { return value_texts(field.values); });
  const size_t kept_count = kept_names_.size();
  Texts keys = concat(kept_names_, mapped(fields, &ResultField::name));
  for (std::string& key : keys) key = is_json_ ? json_string(key) + ':' : "";

  for (int64_t record = 0; record < results.count; ++record) {
    if (is_json_) lines += '{';
    for (size_t k = 0; k < kept_count; ++k)
      ((lines += keys[k]) += kept_text(results.kept[(record * kept_count) + k])) += separator_;
    for (size_t k = 0; k < fields.size(); ++k) {
      const Items items = Items(texts[k]).subspan(record * widths[k], widths[k]);
      if (is_json_) {
        append_json(lines += keys[kept_count + k], fields[k], items);
        lines += separator_;
      } else {
        for (const std::string& item : items) (lines += item) += separator_;
      }
    }
    if (lines.ends_with(separator_)) lines.pop_back();
    lines += is_json_ ? "}\n" : "\n";
  }
  return lines;
}

}  // namespace nncv
