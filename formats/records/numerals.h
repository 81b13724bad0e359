// Numbers as spreadsheets spell them in any country.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nncv {

/// What parts a file's whole numbers from their fractions.
struct DecimalMark {
  /// '.' or ',', or 0 where the file does not show it.
  char mark = '.';
  /// Whether the user said so, which makes the other mark one between thousands.
  bool is_stated = false;
};

/// Whether a text is a number with either mark.
bool is_numeral(std::string_view text);

/// The mark of a number that can be read only one way, as 2,5 and 0.125 can but 1.234 cannot. Else 0.
char mark_shown_by(std::string_view text);

/// A number as `parse_number` takes it: with a point, and with no plus sign and no marks between thousands. Nothing
/// for a text that is no number. One that can be read two ways is an error, unless `decimal` settles it.
std::optional<std::string> plain_numeral(std::string_view text, DecimalMark decimal);

}  // namespace nncv
