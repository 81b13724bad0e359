// Numbers are taken as they are spelled, and converted only once their type is known. So no digit is lost on the way,
// and Python's NaN and Infinity are read too.
#include "formats/records/json_lines.h"

#include <simdjson.h>

#include <utility>

#include "formats/io/words.h"
#include "graph/base/limits.h"
#include "graph/base/tables.h"

namespace nncv {
namespace {

namespace json = simdjson::ondemand;

// The library's message starts with its own name for the error.
std::string reason_for(simdjson::error_code error) {
  const std::string message = simdjson::error_message(error);
  return std::string(trimmed(std::string_view(message).substr(message.find(':') + 1)));
}

/// Parses one text after another in the same memory.
class Parser {
 public:
  /// The text is read as the only item of an array, where even a single number is an ordinary value.
  void parse(std::string_view text, const std::function<void(json::value)>& read) {
    ((padded_ = "[") += text) += ']';
    padded_.reserve(padded_.size() + simdjson::SIMDJSON_PADDING);
    json::document document;
    const auto problem = parser_.iterate(padded_).get(document);
    if (problem != simdjson::SUCCESS) throw Fault{1, reason_for(problem)};
    try {
      int count = 0;
      for (json::value value : document.get_array()) {
        if (++count > 1) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
        read(value);
      }
      if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    } catch (const simdjson::simdjson_error& error) {
      const char* place = nullptr;
      if (document.current_location().get(place) != simdjson::SUCCESS) place = &padded_.back();
      throw Fault{column_of(place), reason_for(error.error())};
    }
  }

  [[nodiscard]] int64_t column_of(const char* place) const { return std::max<int64_t>(place - padded_.data(), 1); }

  struct Fault {
    int64_t column;
    std::string reason;
  };

 private:
  json::parser parser_;
  std::string padded_;
};

bool has_type(json::value value, json::json_type type) {
  json::json_type found{};
  return value.type().get(found) == simdjson::SUCCESS && found == type;
}

std::string_view text_of(json::value value) {
  if (has_type(value, json::json_type::string)) return value.get_string();
  const bool is_nested = has_type(value, json::json_type::array) || has_type(value, json::json_type::object);
  return trimmed(is_nested ? std::string_view(value.raw_json()) : value.raw_json_token());
}

class JsonLinesReader : public RecordReader {
 public:
  JsonLinesReader(Lines lines, bool splits_arrays) : lines_(std::move(lines)), splits_arrays_(splits_arrays) {
    schema.format = RecordFormat::json_lines;
    if (Record record; read_line(record)) first_ = record;
    knows_fields_ = true;
  }

  bool read(Record& record) override {
    if (!first_) return read_line(record);
    record = *std::exchange(first_, std::nullopt);
    return true;
  }

  [[nodiscard]] std::optional<double> share_read() const override { return lines_.share_read(); }

 private:
  bool read_line(Record& record) {
    std::optional<std::string_view> line = lines_.next();
    const int64_t first_line = lines_.number();
    while (line && trimmed(*line).empty()) line = lines_.next();
    if (!line) return false;
    blank_lines += lines_.number() - first_line;

    record.line = record.last_line = lines_.number();
    record.fields.resize(schema.names.size());
    for (Field& field : record.fields) std::tie(field.form, field.column) = std::pair(Field::Form::absent, 1);
    try {
      parser_.parse(*line, [&](json::value value) { read_fields(value, record); });
    } catch (const Parser::Fault& fault) {
      const bool goes_on = trimmed(*line) == "[" || trimmed(*line) == "{" || trimmed(*line).ends_with(',');
      fail(code::bad_record, "line {}, column {}: {}", record.line, fault.column,
           goes_on ? "each line must hold one whole record; `jq -c '.[]'` writes a JSON array that way"
                   : "this is not valid JSON: " + fault.reason);
    }
    return true;
  }

  void read_fields(json::value value, Record& record) {
    if (has_type(value, json::json_type::object)) {
      for (auto member : value.get_object()) {
        key_ = std::string_view(member.unescaped_key());
        if (!knows_fields_ && positions_.try_emplace(key_, schema.names.size()).second) add_column(key_, record);
        if (const auto found = positions_.find(key_); found != positions_.end())
          set(record, found->second, member.value());
      }
    } else if (splits_arrays_ && has_type(value, json::json_type::array)) {
      size_t position = 0;
      for (json::value item : value.get_array()) set_unnamed(record, position++, item);
    } else {
      set_unnamed(record, 0, value);
      const Field& field = record.fields[0];
      if (field.form == Field::Form::json && !field.text.starts_with('[') && !is_numeral(field.text) &&
          !is_strict_json(field.text))
        throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    }
  }

  void add_column(const std::string& name, Record& record) {
    schema.names.push_back(name);
    record.fields.emplace_back();
  }

  void set_unnamed(Record& record, size_t position, json::value value) {
    if (!knows_fields_) add_column("", record);
    if (position >= record.fields.size() || !positions_.empty())
      fail(code::bad_record, "line {}, column {}: the first record has no such field", record.line,
           parser_.column_of(value.raw_json_token().begin()));
    set(record, position, value);
  }

  void set(Record& record, size_t position, json::value value) {
    Field& field = record.fields[position];
    field.column = parser_.column_of(value.raw_json_token().begin());
    if (field.form != Field::Form::absent)
      fail(code::bad_record, "line {}, column {}: the key \"{}\" stands twice", record.line, field.column, key_);
    field.form = has_type(value, json::json_type::string) ? Field::Form::text : Field::Form::json;
    field.text = text_of(value);
  }

  Lines lines_;
  bool splits_arrays_, knows_fields_ = false;
  Parser parser_;
  std::optional<Record> first_;
  HashMap<std::string, size_t> positions_;
  std::string key_;
};

// The first item on each level gives the shape, which all others must have too.
void add_items(json::value value, size_t depth, JsonArray& array) {
  const bool is_list = has_type(value, json::json_type::array);
  const bool is_first = depth == array.extents.size() && array.items.empty();
  if (has_type(value, json::json_type::object))
    fail(code::bad_record, "the array holds objects; if those are the records, `jq -c '.[]'` puts one on each line");
  if (depth > limits::rank) fail(code::bad_record, "the array has more than {} axes", limits::rank);
  if (!is_first && is_list != (depth < array.extents.size()))
    fail(code::bad_record, "the array's rows differ in depth");
  if (!is_list) {
    array.items.emplace_back(text_of(value));
    return;
  }

  if (is_first) array.extents.push_back(0);
  int64_t count = 0;
  for (json::value item : value.get_array()) {
    add_items(item, depth + 1, array);
    ++count;
  }
  if (is_first) array.extents[depth] = count;
  if (count != array.extents[depth])
    fail(code::bad_record, "the array has rows of {} and of {} items", array.extents[depth], count);
}

}  // namespace

std::unique_ptr<RecordReader> read_json_lines(Lines lines, const RecordUse& use) {
  return std::make_unique<JsonLinesReader>(std::move(lines), use.splits_arrays);
}

JsonArray parse_json_array(std::string_view text) try {
  thread_local Parser parser;
  JsonArray array;
  parser.parse(text, [&](json::value value) { add_items(value, 0, array); });
  return array;
} catch (const Parser::Fault& fault) {
  fail(code::bad_record, "the array is not valid JSON: {}", fault.reason);
}

bool is_strict_json(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  return parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

}  // namespace nncv
