#include "formats/onnx/protos.h"

namespace nncv::onnx {

Type read_type(const proto::TypeProto& type, const std::function<Dim(int axis, const StoredAxis&)>& free_axis) {
  if (type.has_optional_type()) {
    Type content = read_type(type.optional_type().elem_type(), free_axis);
    content.optional = true;
    return content;
  }
  if (type.has_sequence_type() || type.has_map_type()) {
    const bool is_map = type.has_map_type();
    Type item = read_type(is_map ? type.map_type().value_type() : type.sequence_type().elem_type(),
                          [](int, const auto&) { return Dim::unknown(); });
    if (!item.is_tensor() && (is_map || item.container != Container::map || item.optional))
      fail(code::unsupported, "a container of {} is not supported", item.dtype_text());
    if (is_map) return {item.dtype, Shape{}, Container::map, false, dtype_numbered(type.map_type().key_type())};
    item.container = item.is_tensor() ? Container::sequence : Container::sequence_of_maps;
    return item;
  }

  Type result{dtype_numbered(type.tensor_type().elem_type())};
  if (!type.tensor_type().has_shape()) return result;
  Shape shape;
  for (const auto& dim : type.tensor_type().shape().dim()) {
    const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    shape.push_back(is_fixed ? dim.dim_value() : free_axis(static_cast<int>(shape.size()), dim));
  }
  return result.with_shape(shape);
}

void write_type(const Type& type, const std::map<std::string, std::string>& spellings, proto::TypeProto& message) {
  proto::TypeProto* inner = type.optional ? message.mutable_optional_type()->mutable_elem_type() : &message;
  if (type.container == Container::sequence || type.container == Container::sequence_of_maps)
    inner = inner->mutable_sequence_type()->mutable_elem_type();
  if (type.key != DType::undefined) {
    inner->mutable_map_type()->set_key_type(static_cast<int>(type.key));
    inner = inner->mutable_map_type()->mutable_value_type();
  }
  inner->mutable_tensor_type()->set_elem_type(static_cast<int>(type.dtype));
  if (!type.shape) return;

  proto::TensorShapeProto& shape = *inner->mutable_tensor_type()->mutable_shape();
  for (const Dim& dim : *type.shape) {
    auto& axis = *shape.add_dim();
    if (dim.is_constant())
      axis.set_dim_value(dim.value());
    else if (!dim.depends_on_data())
      axis.set_dim_param(spellings.contains(dim.text()) ? spellings.at(dim.text()) : dim.text());
  }
}

}  // namespace nncv::onnx
