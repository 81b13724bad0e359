#include "converters/convert.h"

#include "converters/c/raise.h"
#include "converters/nnp/raise.h"
#include "converters/onnx/raise.h"
#include "converters/paddle/raise/raise.h"
#include "converters/text/core.h"
#include "formats/c/c.h"
#include "formats/onnx/schema.h"
#include "formats/paddle/write_beside.h"
#include "formats/text/weights.h"

namespace nncv {

std::span<const Target> targets() {
  static const std::vector<Target> table = {
      {"onnx", {".onnx"}, onnx::raise, onnx::full_check},
      {"nnp", {".nnp", ".nntxt"}, nnp::raise, nullptr, nullptr, true},
      {"pdmodel", {".pdmodel"}, paddle::raise, nullptr, paddle::protect_shared_weights},
      {"pir", {".json"}, paddle::raise_pir, nullptr, paddle::protect_shared_weights},
      {"nncv", {".nncv"}, text::raise, nullptr, text::protect_other_weights},
      {"c", {".c"}, c::raise, nullptr, c::protect_other_header},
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
