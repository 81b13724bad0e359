#include <onnx/defs/parser.h>

#include "tests/support/support.h"

namespace nncv::test {

std::string onnx_bytes(const std::string& text, int opset) {
  const std::string whole =
      text.starts_with('<')
          ? text
          : fmt::format(R"(<ir_version: 10, opset_import: ["": {}, "ai.onnx.ml": 3]> test {})", opset, text);
  ::onnx::ModelProto model;
  const auto status = ::onnx::OnnxParser::Parse(model, whole.c_str());
  if (!status.IsOK()) throw std::invalid_argument(status.ErrorMessage());
  return model.SerializeAsString();
}

}  // namespace nncv::test
