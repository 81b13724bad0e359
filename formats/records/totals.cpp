#include "formats/records/totals.h"

#include <cmath>

#include "formats/io/words.h"
#include "graph/base/numbers.h"

namespace nncv {
namespace {

// These are proof enough, and keep a wide table from being parsed twice.
constexpr size_t most_columns = 4;

}  // namespace

bool is_labelled_as_totals(const Record& row) {
  const auto label = std::ranges::find_if(row.fields, [](const Field& field) { return !field.text.empty(); });
  if (label == row.fields.end() || std::isalpha(static_cast<unsigned char>(label->text[0])) == 0) return false;
  std::string word = lower_case(label->text);
  if (word.ends_with(':')) word.pop_back();
  return (word == "total" || word == "totals" || word == "grand total" || word == "sum") &&
         std::ranges::any_of(row.fields, is_numeral, &Field::text);
}

std::optional<double> ColumnSums::number_in(const Field& field) const try {
  if (const auto number = decimal_.mark == '.' ? parse_number<double>(field.text) : std::nullopt) return number;
  return plain_numeral(field.text, decimal_).and_then([](const std::string& plain) {
    return parse_number<double>(plain);
  });
} catch (const Error&) {
  return std::nullopt;  // Whoever needs that cell reports it.
}

void ColumnSums::add(const Record& record) {
  // The last columns, since the first ones are often ids.
  for (size_t k = record.fields.size(); count_ == 0 && k > 0 && sums_.size() < most_columns; --k)
    if (is_numeral(record.fields[k - 1].text)) sums_[k - 1] = {};
  ++count_;
  for (auto& [column, sum] : sums_) {
    const double number = number_in(record.fields[column]).value_or(0);
    if (std::isfinite(number)) sum = {sum.total + number, sum.magnitude + std::abs(number)};
  }
}

bool ColumnSums::are_in(const Record& row) const {
  if (!is_labelled_as_totals(row)) return false;
  bool has_sum = false;
  for (const auto& [column, sum] : sums_) {
    const auto number = column < row.fields.size() ? number_in(row.fields[column]) : std::nullopt;
    // A spreadsheet may have rounded what it shows.
    if (number && !(std::abs(*number - sum.total) <= 1e-3 * sum.magnitude)) return false;
    has_sum = has_sum || number.has_value();
  }
  return has_sum;
}

}  // namespace nncv
