#include "formats/onnx/protos.h"
#include "formats/tensors/raw.h"

namespace nncv::onnx {
namespace {

// The typed fields hold the same bits as raw data would, each element in a slot that may be wider than it.
template <class Field>
Bytes raw_from(const Field& field, int64_t element_size) {
  std::string raw;
  const size_t size = std::min<size_t>(element_size, sizeof(field[0]));
  for (const auto& slot : field) raw.append(reinterpret_cast<const char*>(&slot), size);
  return Bytes::owning(std::move(raw));
}

std::string_view typed_field_for(DType dtype) {
  switch (dtype) {
    case DType::float32:
    case DType::complex64: return "float_data";
    case DType::float64:
    case DType::complex128: return "double_data";
    case DType::int64: return "int64_data";
    case DType::uint32:
    case DType::uint64: return "uint64_data";
    case DType::string: return "string_data";
    default: return "int32_data";
  }
}

void expect_right_field(const proto::TensorProto& tensor, DType dtype, bool has_raw_data) {
  const auto fields = std::to_array<std::pair<std::string_view, bool>>({
      {"raw_data", has_raw_data},
      {"external data", tensor.data_location() == proto::TensorProto::EXTERNAL},
      {"float_data", tensor.float_data_size() > 0},
      {"double_data", tensor.double_data_size() > 0},
      {"int32_data", tensor.int32_data_size() > 0},
      {"int64_data", tensor.int64_data_size() > 0},
      {"uint64_data", tensor.uint64_data_size() > 0},
      {"string_data", tensor.string_data_size() > 0},
  });
  std::string_view used;
  for (const auto& [field, is_filled] : fields) {
    if (is_filled && !used.empty()) fail(code::damaged_file, "it has values both in {} and in {}", used, field);
    if (is_filled) used = field;
  }
  const bool takes_bytes = dtype != DType::string && (used == fields[0].first || used == fields[1].first);
  if (!used.empty() && !takes_bytes && used != typed_field_for(dtype))
    fail(code::damaged_file, "its {} values are in {}, but belong in {}", dtype, used, typed_field_for(dtype));
}

Bytes stored_bytes(const proto::TensorProto& tensor, DType dtype, ExternalData& external) {
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) return external.bytes_of(tensor);
  if (!tensor.raw_data().empty()) return Bytes::owning(tensor.raw_data());
  if (tensor.float_data_size() > 0) return raw_from(tensor.float_data(), size_of(dtype));
  if (tensor.double_data_size() > 0) return raw_from(tensor.double_data(), size_of(dtype));
  if (tensor.int64_data_size() > 0) return raw_from(tensor.int64_data(), size_of(dtype));
  if (tensor.uint64_data_size() > 0) return raw_from(tensor.uint64_data(), size_of(dtype));
  return raw_from(tensor.int32_data(), size_of(dtype));
}

// An index is a position in row-major order, or a coordinate for each axis.
Ints sparse_positions(const Tensor& indices, int64_t count, const Ints& extents) {
  const Ints sizes = indices.rank() == 2 ? extents : Ints{product(extents)}, coordinates = indices.integers();
  if (indices.count() != count * std::ssize(sizes) || product(extents) < 0)
    fail(code::damaged_file, "a sparse tensor's indices do not match its values");
  Ints positions(count);
  for (size_t k = 0; k < coordinates.size(); ++k) {
    const int64_t size = sizes[k % sizes.size()];
    if (coordinates[k] < 0 || coordinates[k] >= size)
      fail(code::damaged_file, "a sparse tensor has the index {}, which is outside its shape {}", coordinates[k],
           extents);
    int64_t& position = positions[k / sizes.size()];
    position = (position * size) + coordinates[k];
  }
  return positions;
}

}  // namespace

Tensor read_tensor(const proto::TensorProto& tensor, ExternalData& external, std::optional<Bytes> raw) try {
  const DType dtype = dtype_numbered(tensor.data_type());
  const Ints extents(tensor.dims().begin(), tensor.dims().end());
  if (dtype == DType::undefined) fail(code::damaged_file, "it has no element type");
  if (raw && raw->view.empty()) raw.reset();
  expect_right_field(tensor, dtype, raw || !tensor.raw_data().empty());
  if (dtype == DType::string) {
    if (product(extents) != tensor.string_data_size())
      fail(code::damaged_file, "{} strings do not fill the shape {}", tensor.string_data_size(), extents);
    return Tensor::of(dtype, extents, Texts(tensor.string_data().begin(), tensor.string_data().end()));
  }
  return from_raw_data(dtype, extents, raw ? *raw : stored_bytes(tensor, dtype, external));
} catch (Error& error) {
  if (!tensor.name().empty()) error.blame({"tensor", tensor.name()});
  throw;
}

Tensor read_sparse_tensor(const proto::SparseTensorProto& sparse, ExternalData& external) {
  const Tensor values = read_tensor(sparse.values(), external), indices = read_tensor(sparse.indices(), external);
  const Ints extents(sparse.dims().begin(), sparse.dims().end());
  const Ints positions = sparse_positions(indices, values.count(), extents);
  return Tensor::deferred(values.dtype(), extents, [=] {
    Ints sources(product(extents), values.count());
    for (int64_t k = 0; k < values.count(); ++k) sources[positions[k]] = k;
    return Tensor::joined({values, Tensor(values.dtype(), {1})}).take(extents, sources);
  });
}

void describe_tensor(const Tensor& tensor, proto::TensorProto& message) {
  message.set_data_type(static_cast<int>(tensor.dtype()));
  message.mutable_dims()->Assign(tensor.extents().begin(), tensor.extents().end());
}

void write_tensor(const Tensor& tensor, proto::TensorProto& message) {
  describe_tensor(tensor, message);
  if (tensor.dtype() != DType::string) return message.set_raw_data(raw_data_of(tensor).view);
  for (const std::string& text : tensor.values<std::string>()) message.add_string_data(text);
}

}  // namespace nncv::onnx
