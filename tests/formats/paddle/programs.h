// Small Paddle programs, written as Paddle writes them.
#pragma once

#include "tests/support/support.h"

namespace nncv::test {

struct PaddleOp {
  std::string type;
  /// As in "X=a,b Y=c".
  std::string inputs, outputs;
  /// A "sub_block" counts among the program's blocks.
  Attributes attributes = {};
};

struct PaddleVariable {
  std::string name;
  std::optional<Ints> dims;
  DType dtype = DType::float32;
};

struct PaddleProgram {
  std::vector<PaddleVariable> feeds;
  std::vector<std::vector<PaddleOp>> blocks;
  Texts fetches = {"y"};
  std::vector<PaddleVariable> parameters = {};
  /// Other variables need no entry, unless their declaration matters. One without dims is an array.
  std::vector<PaddleVariable> declared = {};

  [[nodiscard]] std::string bytes() const;
  /// For a program without parameters.
  [[nodiscard]] Model model() const;
};

/// A float32 tensor as a weights file holds it.
std::string tensor_stream(const Tensor& tensor);

/// A PIR file whose block holds these ops.
std::string pir_file(const Texts& ops);
/// An op whose results are float32 [2]. Attributes and regions are JSON.
std::string pir_op(const std::string& name, const Ints& operands, const Ints& results, const Texts& attributes = {},
                   const Texts& regions = {});
std::string pir_attribute(const std::string& name, const std::string& kind, const std::string& value);
std::string pir_region(const Ints& arguments, const Texts& ops);
std::string pir_input(int64_t id, const std::string& name);
std::string pir_output(int64_t from, int64_t id);

}  // namespace nncv::test
