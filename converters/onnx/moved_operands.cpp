#include "converters/onnx/moved_operands.h"

#include <algorithm>
#include <array>

namespace nncv::onnx {

std::vector<MovedOperand> moved_operands(std::string_view op, int64_t opset) {
  using enum MovedOperand::Form;
  static constexpr auto table = std::to_array<MovedOperand>({
      {"Clip", 11, "min", 1, like_input},
      {"Clip", 11, "max", 2, like_input},
      {"DFT", 20, "axis", 2, integer},
      {"Pad", 11, "pads", 1, integers},
      {"Pad", 11, "value", 2, like_input},
      {"ReduceL1", 18, "axes", 1, integers},
      {"ReduceL2", 18, "axes", 1, integers},
      {"ReduceLogSum", 18, "axes", 1, integers},
      {"ReduceLogSumExp", 18, "axes", 1, integers},
      {"ReduceMax", 18, "axes", 1, integers},
      {"ReduceMean", 18, "axes", 1, integers},
      {"ReduceMin", 18, "axes", 1, integers},
      {"ReduceProd", 18, "axes", 1, integers},
      {"ReduceSum", 13, "axes", 1, integers},
      {"ReduceSumSquare", 18, "axes", 1, integers},
      {"Reshape", 5, "shape", 1, integers},
      {"Slice", 10, "starts", 1, integers},
      {"Slice", 10, "ends", 2, integers},
      {"Slice", 10, "axes", 3, integers},
      {"Split", 13, "split", 1, integers},
      {"Squeeze", 13, "axes", 1, integers},
      {"TopK", 10, "k", 1, integers},
      {"Unsqueeze", 13, "axes", 1, integers},
      {"Upsample", 9, "scales", 1, reals},
  });
  std::vector<MovedOperand> found;
  std::ranges::copy_if(table, std::back_inserter(found),
                       [&](const MovedOperand& row) { return row.op == op && opset < row.since; });
  return found;
}

}  // namespace nncv::onnx
