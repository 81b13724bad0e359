#include "converters/convert.h"

#include "converters/c/raise.h"
#include "converters/nnp/raise.h"
#include "converters/onnx/raise.h"
#include "converters/paddle/raise/raise.h"
#include "converters/text/core.h"
#include "formats/onnx/schema.h"

namespace nncv {

std::span<const Target> targets() {
  static const std::vector<Target> table = {
      {.format = "onnx",
       .extensions = {".onnx"},
       .raise = onnx::raise,
       .check_file = onnx::full_check,
       .holds_defaults = true},
      {.format = "nnp", .extensions = {".nnp", ".nntxt"}, .raise = nnp::raise, .is_untyped = true},
      {.format = "pdmodel", .extensions = {".pdmodel"}, .raise = paddle::raise},
      {.format = "pir", .extensions = {".json"}, .raise = paddle::raise_pir},
      {.format = "nncv", .extensions = {".nncv"}, .raise = text::raise, .holds_defaults = true},
      {.format = "c", .extensions = {".c"}, .raise = c::raise},
  };
  return table;
}

std::string target_extension(const std::string& format, const Path& output) {
  return format.empty() ? output.extension().string() : "." + format;
}

const Target& find_target(const std::string& format, const Path& output) {
  const std::string extension = target_extension(format, output);
  for (const Target& target : targets())
    if (std::ranges::contains(target.extensions, extension)) return target;

  const Texts written =
      mapped(targets(), [](const Target& target) { return fmt::format("{}", fmt::join(target.extensions, ", ")); });
  fail(code::usage, "cannot tell which format \"{}\" is; nncv writes {}, and --to names one",
       format.empty() ? output.string() : format, fmt::join(written, ", "));
}

}  // namespace nncv
