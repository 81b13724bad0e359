#include <deque>

#include "formats/paddle/program.pb.h"
#include "formats/paddle/write.h"

namespace nncv::paddle {

// Two versions and a count of LoD levels, all zero, come before the description's length.
std::string header_of(const Tensor& tensor) {
  proto::TensorDescription description;
  description.set_element_type(element_type_of(tensor.dtype()).number);
  description.mutable_dims()->Assign(tensor.extents().begin(), tensor.extents().end());
  const auto length = std::bit_cast<std::array<char, 4>>(static_cast<int32_t>(description.ByteSizeLong()));
  return std::string(16, '\0') + std::string(length.begin(), length.end()) + description.SerializeAsString();
}

const ElementType& element_type_of(DType dtype) {
  const auto found = std::ranges::find(element_types(), dtype, &ElementType::dtype);
  if (found == element_types().end()) fail(code::unsupported, "Paddle has no tensors of {}", dtype);
  return *found;
}

Ints declared_dims(const Type& type) {
  if (!type.shape) return {-1};
  return mapped(*type.shape, [](const Dim& size) { return size.is_constant() ? size.value() : -1; });
}

void write_weights(const Model& model, const Path& program) {
  Values weights = model.graph.weights;
  if (weights.empty()) return;
  const Path path = Path(program).replace_extension(".pdiparams");
  if (path == program) fail(code::usage, "the program cannot have the name of its weights' file");
  std::ranges::sort(weights, {}, &Value::name);
  std::deque<std::string> headers;
  std::vector<std::string_view> parts;
  for (const Value& weight : weights) {
    parts.emplace_back(headers.emplace_back(header_of(*weight.known())));
    parts.push_back(weight.known()->bytes());
  }
  write_file(path, parts);
}

}  // namespace nncv::paddle
