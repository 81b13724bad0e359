#include "formats/records/csv_rows.h"

#include <boost/spirit/home/x3.hpp>

#include "formats/io/words.h"

namespace nncv {
namespace {

namespace x3 = boost::spirit::x3;

// Such a text is written after an apostrophe, which is how spreadsheets mark text. One that starts with apostrophes
// already gets a further one, so that reading can always take one away.
bool looks_like_formula(std::string_view text) {
  const size_t start = text.find_first_not_of('\'');
  return start != std::string_view::npos && std::string_view("=+-@\t\r").contains(text[start]) && !is_numeral(text);
}

void set_quoted(Field& field, std::string_view inside) {
  field.form = Field::Form::text;
  if (inside.starts_with('\'') && looks_like_formula(inside.substr(1))) inside.remove_prefix(1);
  field.text.clear();
  field.padded.clear();
  for (size_t k = 0; k < inside.size(); k += inside[k] == '"' ? 2 : 1) field.text += inside[k];
}

std::string_view matched(const auto& context) { return {x3::_attr(context).begin(), x3::_attr(context).end()}; }

// False if the text ends within quotes.
bool parse_row(std::string_view text, char separator, Record& row) {
  size_t count = 0;
  bool is_closed = true;
  // The fields of the row before are used again, with the memory that they hold.
  const auto next_field = [&]() -> Field& {
    if (count == row.fields.size()) row.fields.push_back({.column = std::ssize(row.fields) + 1});
    return row.fields[count++];
  };
  const auto on_quoted = [&](const auto& context) { set_quoted(next_field(), matched(context)); };
  const auto on_open_end = [&](const auto& /*context*/) { is_closed = false; };
  const auto on_bare = [&](const auto& context) {
    Field& field = next_field();
    field.text = trimmed(matched(context));
    field.form = Field::Form::bare;
    field.padded = field.text.size() < matched(context).size() ? matched(context) : "";
  };

  const auto spaces = *x3::lit(' ');
  const auto inside = x3::raw[*(x3::lit("\"\"") | ~x3::char_('"'))];
  const auto quoted = spaces >> '"' >> inside[on_quoted] >> (('"' >> spaces) | x3::eoi[on_open_end]);
  const auto bare = x3::raw[*~x3::char_(separator)][on_bare];
  const char* position = text.begin();
  x3::parse(position, text.end(), (quoted | bare) % separator);

  row.fields.resize(count);
  if (position != text.end())
    fail(code::bad_record, "line {}, column {}: the cell goes on after its closing quote; double a quote within text",
         row.line, count);
  return is_closed;
}

// A cell in quotes may hold line ends.
void parse_long_row(Lines& lines, std::string text, char separator, Record& row) {
  while (const auto line = text.size() < Lines::longest ? lines.next() : std::nullopt) {
    (text += lines.break_before()) += *line;
    if (std::ranges::count(*line, '"') % 2 == 1 && parse_row(text, separator, row)) return;
  }
  fail(code::bad_record, "line {}, column {}: the quote is never closed", row.line, row.fields.size());
}

}  // namespace

bool read_row(Lines& lines, char separator, Record& row) {
  const auto is_empty = [](const Field& field) { return field.form == Field::Form::bare && field.text.empty(); };
  while (const auto line = lines.next()) {
    row.line = lines.number();
    if (!parse_row(*line, separator, row)) parse_long_row(lines, std::string(*line), separator, row);
    row.last_line = lines.number();
    if (!std::ranges::all_of(row.fields, is_empty)) return true;
  }
  return false;
}

std::string text_cell(std::string_view text) {
  std::string cell = looks_like_formula(text) ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace nncv
