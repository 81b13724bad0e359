#pragma once

#include "tests/support/support.h"

namespace nncv::test {

/// A folder in which lines are typed into bash, with the nncv that was built beside the tests on the path.
class Shell : public Scratch {
 public:
  [[nodiscard]] Outcome type(const std::string& lines) const;
  /// What the lines print, or else their errors and their exit status.
  std::string operator()(const std::string& lines) const;

  /// Writes a model from ONNX's text syntax.
  void model(const std::string& name, const std::string& text, int opset = 21) const {
    write(name, onnx_bytes(text, opset));
  }

 private:
  Scratch streams_;
};

}  // namespace nncv::test
