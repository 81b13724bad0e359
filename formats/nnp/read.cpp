#include "formats/nnp/nnp.h"

namespace nncv::nnp {

bool recognizes(std::string_view) { return false; }
Model read(const Bytes&, const Path&, const ReadOptions&) { fail(code::unsupported, "this format is not supported"); }

}  // namespace nncv::nnp
