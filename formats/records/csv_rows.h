// CSV's grammar, and the one way in which a spreadsheet needs more than that.
#pragma once

#include "formats/records/lines.h"
#include "formats/records/record.h"

namespace nncv {

/// Reads the next row that is not empty. Spaces around a cell are dropped. False at the end.
bool read_row(Lines& lines, char separator, Record& row);

/// A text as a cell that stays that text: `read_row` gives it back, and no spreadsheet takes it for a formula.
std::string text_cell(std::string_view text);

}  // namespace nncv
