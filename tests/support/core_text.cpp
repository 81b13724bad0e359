#include "tests/support/core_text.h"

#include "converters/lower.h"
#include "formats/text/text.h"

namespace nncv::test {

Model text_model(const std::string& text) {
  return text::read(Bytes::owning("nncv 1 graph test" + text), "test.nncv", {});
}

Graph text_graph(const std::string& text) { return lower_whole(text_model(text)); }

}  // namespace nncv::test
