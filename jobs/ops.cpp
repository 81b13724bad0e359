#include "jobs/ops.h"

#include "converters/format.h"
#include "runner/cpu/cpu.h"
#include "runner/cuda/cuda.h"

namespace nncv::jobs {

OpLists ops(const std::optional<std::string>& only) {
  const auto list = [](Texts (*names)()) { return names != nullptr ? std::optional(names()) : std::nullopt; };
  OpLists lists;
  if (!only || only == core_dialect) lists = {{}, core_op_names(), cpu::accelerated_ops(), cuda::accelerated_ops()};
  for (const Format& format : all_formats())
    if (!only || only == format.name)
      lists.formats.emplace_back(std::string(format.name), list(format.dialect.ops), format.writing.write != nullptr,
                                 list(format.writing.ops));
  return lists;
}

}  // namespace nncv::jobs
