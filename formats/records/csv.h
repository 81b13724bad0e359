#pragma once

#include "formats/records/lines.h"
#include "formats/records/record.h"

namespace nncv {

std::unique_ptr<RecordReader> read_csv(Lines lines, const TableOptions& options, const RecordUse& use);

}  // namespace nncv
