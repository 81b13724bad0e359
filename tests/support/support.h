// What tests share: small tensors, models written in ONNX's text syntax, and the command line.
#pragma once

#include <gmock/gmock.h>

#include "formats/io/files.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Lets GoogleTest show these in its messages.
void PrintTo(const Dim& dim, std::ostream* out);
void PrintTo(const Tensor& tensor, std::ostream* out);

}  // namespace nncv

namespace nncv::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Tensor floats(Ints extents, const Reals& values);
Tensor integers(Ints extents, const Ints& values, DType dtype = DType::int64);
/// 0, 1, 2 and so on, as float32.
Tensor ramp(Ints extents);

/// A folder that lives as long as this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  /// Writes a file, and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;
  /// The names of the files in the folder, sorted.
  [[nodiscard]] Texts files() const;

 private:
  Path folder_;
};

/// The path of a file in testdata/.
std::string testdata(const std::string& name);

/// The bytes of a model, from a graph in ONNX's text syntax such as "(float[N,2] x) => (y) { y = Relu(x) }".
/// Outputs need no type. A text that starts with "<" is a whole model, with its own header and graph name.
std::string onnx_bytes(const std::string& text, int opset = 21);
Model onnx_model(const std::string& text, int opset = 21);

/// The inferred type of a model's first output, as in "float32[N, 2]".
std::string output_type(const Model& model);
/// All that `check` reports, a line for each.
std::string findings(const Model& model);
/// The text of the errors that a step throws, or "no error".
std::string error_of(const std::function<void()>& step);
/// The ops of a graph, in order, separated by spaces.
std::string ops_of(const Graph& graph);

/// Runs a model on every device, expects them to agree, and returns the reference's outputs.
Data run(const Model& model, const Data& inputs);
/// Whether type and shape are the same, and the values close beside the largest of them. That suits one op on values
/// of one size. `is_coarse` allows for 16 bits on the way.
testing::AssertionResult is_close(const Datum& got, const Datum& expected, bool is_coarse = false);

struct Outcome {
  int status;
  std::string out, err;
};
/// Runs the command line in this process.
Outcome nncv(const Texts& arguments);

}  // namespace nncv::test
