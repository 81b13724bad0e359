#include "formats/paddle/paddle.h"

namespace nncv::paddle {

bool recognizes(std::string_view) { return false; }
Model read(const Bytes&, const Path&, const ReadOptions&) { fail(code::unsupported, "this format is not supported"); }
std::optional<Path> find_program(const Path&) { return std::nullopt; }

}  // namespace nncv::paddle
