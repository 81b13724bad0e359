#include "formats/records/csv_layout.h"

#include <map>
#include <set>
#include <span>
#include <utility>

#include "formats/io/words.h"
#include "formats/records/csv_rows.h"

namespace nncv {
namespace {

using Rows = std::span<const Record>;

bool is_filled(const Field& field) { return !field.text.empty(); }

bool is_value(const Field& field) {
  const std::string word = lower_case(field.text);
  return is_numeral(word) || word == "true" || word == "false";
}

bool has_values(const Record& row) { return std::ranges::any_of(row.fields, is_value); }

// Those that can be read with this separator.
std::vector<Record> rows_of(Lines lines, char separator) {
  std::vector<Record> rows;
  for (Record row;;) {
    try {
      if (!read_row(lines, separator, row)) return rows;
      rows.push_back(row);
    } catch (const Error&) {
      continue;  // It is reported when its turn comes, if it is no title.
    }
  }
}

// A program at the other end of a pipe may wait for one record's result before it sends the next.
bool shows_a_record(Lines lines) {
  for (int count = 0; const auto line = lines.next();) {
    if (trimmed(*line).empty()) continue;
    if (++count > 1 || is_numeral(line->substr(0, line->find_first_of(",;\t")))) return true;
  }
  return false;
}

struct Width {
  size_t cells = 1, rows = 0;
};

// The number of cells that most rows have. Titles come first, so a tie goes to the later rows.
Width usual_width(Rows rows) {
  std::map<size_t, size_t> counts;
  Width usual;
  for (const Record& row : rows)
    if (const size_t count = ++counts[row.fields.size()]; count >= usual.rows) usual = {row.fields.size(), count};
  return usual;
}

// The one that cuts the most rows alike. Commas also stand in numbers, so they come last.
char find_separator(const Lines& sample, const TableOptions& options) {
  const auto is_quoted = [](const Record& row) {
    return std::ranges::contains(row.fields, Field::Form::text, &Field::form);
  };
  const bool rules_out_commas = options.decimal == "comma" && std::ranges::none_of(rows_of(sample, ','), is_quoted);
  const std::string_view candidates = rules_out_commas ? "\t;" : "\t;,";
  char best = candidates.back();
  size_t most_rows = 0;
  for (const char candidate : candidates) {
    const Width width = usual_width(rows_of(sample, candidate));
    if (width.cells > 1 && width.rows > most_rows) std::tie(best, most_rows) = std::pair(candidate, width.rows);
  }
  return best;
}

// Excel reads the separator from a first line such as "sep=;".
std::optional<char> stated_separator(Lines sample) {
  const std::string_view line = sample.next().value_or("");
  return line.size() == 5 && line.starts_with("sep=") ? std::optional(line.back()) : std::nullopt;
}

// NumPy writes a header as a comment.
Texts names_in(const Record& row) {
  Texts names = mapped(row.fields, [](const Field& field) { return std::string(trimmed(field.text)); });
  if (names[0].starts_with("# ")) names[0].erase(0, 2);
  return names;
}

bool is_title(const Record& row, size_t width) {
  const auto filled = std::ranges::count_if(row.fields, is_filled);
  if (row.fields[0].text.starts_with('#') && row.fields.size() != width) return true;
  return !has_values(row) && filled == 1 && width > 1 && (is_filled(row.fields[0]) || row.fields.size() != width);
}

[[noreturn]] void ask_for_header(const Record& row) {
  fail(code::bad_record, "line {0} may name the columns or be a record; say which with --header {0} or --header 0",
       row.line);
}

// nncv quotes all text, even where nothing calls for it, but not the names above it.
bool quotes_only_records(Rows rows) {
  const auto is_quoted = [](const Record& row) { return row.fields[0].form == Field::Form::text; };
  const auto needs_none = [](const Record& row) {
    return row.fields[0].text.find_first_of(",;\t\"\r\n") == std::string::npos;
  };
  const Rows below = rows.subspan(1);
  return !is_quoted(rows[0]) && std::ranges::all_of(below, is_quoted) && std::ranges::any_of(below, needs_none);
}

// Without a known name to go by, a header is a row of words above numbers.
bool is_header(Rows rows, const RecordUse& use) {
  const std::vector<Field>& top = rows[0].fields;
  bool has_word_above_number = false, counts_columns = top.size() > 1;
  for (size_t k = 0; k < top.size(); ++k) {
    const bool is_above_number = rows.size() > 1 && k < rows[1].fields.size() && is_value(rows[1].fields[k]);
    has_word_above_number = has_word_above_number || (is_above_number && !is_value(top[k]));
    counts_columns = counts_columns && top[k].text == std::to_string(k);  // As pandas calls them.
  }
  if (!has_values(rows[0])) {
    if (use.takes_text && !has_word_above_number && !quotes_only_records(rows)) ask_for_header(rows[0]);
    return true;
  }
  if (has_word_above_number || counts_columns) ask_for_header(rows[0]);
  return false;
}

struct Table {
  const Record* header;
  Rows data;
};

Table find_table(Rows rows, const TableOptions& options, const RecordUse& use) {
  const auto headed_by = [&](Rows::iterator header) { return Table{&*header, {header + 1, rows.end()}}; };
  if (options.header == 0) return {nullptr, rows};
  if (options.header > 0) {
    const auto header = std::ranges::find(rows, options.header, &Record::line);
    if (header == rows.end()) fail(code::usage, "--header names line {}, on which no row starts", options.header);
    return headed_by(header);
  }

  const size_t width = usual_width(rows).cells;
  const auto is_narrow = [&](const Record& row) { return is_title(row, width); };
  // Whatever stands above a name that is known is passed over, unless it could be a record.
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    if (is_narrow(*row)) continue;
    if (!has_values(*row) && std::ranges::any_of(names_in(*row), use.knows_name)) return headed_by(row);
    const bool is_mostly_filled = std::cmp_greater(2 * std::ranges::count_if(row->fields, is_filled), width);
    if (use.takes_text || (has_values(*row) && is_mostly_filled)) break;
  }

  const auto top = std::ranges::find_if_not(rows, is_narrow);
  if (top == rows.end() || (use.takes_text && top != rows.begin() && has_values(*top))) ask_for_header(rows[0]);
  return is_header({top, rows.end()}, use) ? headed_by(top) : Table{nullptr, {top, rows.end()}};
}

// Words such as these are not numbers, and so would pass for a header or a title.
bool may_be_missing_values(const Record& row) {
  static const Texts words = {"", "-", ".", "?", "#n/a", "<na>", "n/a", "na", "nil", "none", "null", "missing"};
  return std::ranges::all_of(row.fields,
                             [](const Field& field) { return std::ranges::contains(words, lower_case(field.text)); });
}

// Spreadsheets save the empty columns to the right of a table too.
Texts column_names(const Table& table) {
  Texts names = table.header != nullptr ? names_in(*table.header) : Texts(table.data[0].fields.size());
  const auto fills_last = [&](const Record& row) {
    return row.fields.size() >= names.size() && is_filled(row.fields[names.size() - 1]);
  };
  while (names.size() > 1 && names.back().empty() && std::ranges::none_of(table.data, fills_last)) names.pop_back();
  return names;
}

DecimalMark find_decimal_mark(Rows rows, char separator, const TableOptions& options) {
  if (!options.decimal.empty()) return {options.decimal == "comma" ? ',' : '.', true};
  std::set<char> marks;
  for (const Record& row : rows)
    for (const Field& field : row.fields) marks.insert(mark_shown_by(field.text));
  marks.erase(0);
  if (marks.size() == 1) return {*marks.begin()};
  return {separator == ',' ? '.' : '\0'};
}

}  // namespace

CsvLayout find_layout(Lines& lines, const TableOptions& options, const RecordUse& use) {
  Lines sample = lines.ahead(shows_a_record);
  const auto stated = stated_separator(sample);
  if (stated) sample.next();
  const char separator = stated ? *stated : find_separator(sample, options);

  const std::vector<Record> rows = rows_of(sample, separator);
  if (rows.empty()) return {.separator = separator, .lines_above = sample.number()};
  const Table table = find_table(rows, options, use);
  // Data starts right below what was understood, so that a row which could not be read is not passed over.
  const size_t rows_above = rows.size() - table.data.size();
  for (const Record& row : Rows(rows).first(options.header < 0 ? rows_above : 0))
    if (may_be_missing_values(row) && std::ranges::none_of(names_in(row), use.knows_name)) ask_for_header(row);
  return {separator, find_decimal_mark(table.data, separator, options), column_names(table),
          rows_above > 0 ? rows[rows_above - 1].last_line : sample.number()};
}

}  // namespace nncv
