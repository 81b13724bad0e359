#include "formats/io/named_files.h"
#include "formats/onnx/protos.h"
#include "graph/base/numbers.h"

namespace nncv::onnx {
namespace {

size_t parse_size(const std::string& text) {
  const auto size = parse_number<size_t>(text);
  if (!size) fail(code::damaged_file, "\"{}\" is no offset or length of external data", text);
  return *size;
}

size_t raw_size(const proto::TensorProto& tensor) {
  const int64_t bits = product(concat(listed<int64_t>(tensor.dims()), {bits_of(dtype_numbered(tensor.data_type()))}));
  return (bits / 8) + (bits % 8 == 0 ? 0 : 1);
}

Path locate(const Path& model, const std::string& location) {
  const auto file = NamedFiles::beside(model).find(location);
  if (!file) fail(code::missing_weights, "the external data \"{}\" is not beside the model", location);
  return *file;
}

}  // namespace

Bytes ExternalData::bytes_of(const proto::TensorProto& tensor) {
  std::map<std::string, std::string> entries;
  for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
  if (model_.empty()) fail(code::unsupported, "external data is not supported here");
  const std::string& location = entries["location"];
  if (!files_.contains(location)) files_[location] = map_file(locate(model_, location));

  const Bytes& file = files_[location];
  const size_t size = file.view.size(), offset = entries.contains("offset") ? parse_size(entries["offset"]) : 0;
  const size_t length = entries.contains("length") ? parse_size(entries["length"]) : raw_size(tensor);
  if (offset > size || length > size - offset)
    fail(code::damaged_file, "the external data \"{}\" is cut off after {} bytes", location, size);
  return file.part(file.view.substr(offset, length));
}

void ExternalData::embed(proto::TensorProto& tensor) {
  if (tensor.data_location() != proto::TensorProto::EXTERNAL) return;
  write_tensor(read_tensor(tensor, *this), tensor);
  tensor.clear_data_location();
  tensor.clear_external_data();
}

void ExternalData::embed(proto::SparseTensorProto& sparse) {
  embed(*sparse.mutable_values());
  if (sparse.has_indices()) embed(*sparse.mutable_indices());
}

void ExternalData::embed(proto::AttributeProto& attribute) {
  if (attribute.has_t()) embed(*attribute.mutable_t());
  if (attribute.has_sparse_tensor()) embed(*attribute.mutable_sparse_tensor());
  if (attribute.has_g()) embed(*attribute.mutable_g());
  for (auto& tensor : *attribute.mutable_tensors()) embed(tensor);
  for (auto& sparse : *attribute.mutable_sparse_tensors()) embed(sparse);
}

void ExternalData::embed(proto::GraphProto& graph) {
  for (auto& tensor : *graph.mutable_initializer()) embed(tensor);
  for (auto& sparse : *graph.mutable_sparse_initializer()) embed(sparse);
  for (auto& node : *graph.mutable_node())
    for (auto& attribute : *node.mutable_attribute()) embed(attribute);
}

void ExternalData::embed(proto::FunctionProto& function) {
  for (auto& attribute : *function.mutable_attribute_proto()) embed(attribute);
  for (auto& node : *function.mutable_node())
    for (auto& attribute : *node.mutable_attribute()) embed(attribute);
}

}  // namespace nncv::onnx
