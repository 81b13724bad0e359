#pragma once

#include <string>

namespace nncv::test {

/// In ONNX's text syntax for opset 21: a language model of one layer that knows 5 tokens, as exporters spell it.
std::string decoder_text();

}  // namespace nncv::test
