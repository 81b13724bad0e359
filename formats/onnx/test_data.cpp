// The messages that ONNX's test data is stored in.
#include <onnx/onnx-data.pb.h>

#include "formats/onnx/protos.h"

namespace nncv::onnx {
namespace {

template <class Message>
Message parsed(const Bytes& bytes) {
  Message message;
  if (!message.ParseFromString(bytes.view)) fail(code::damaged_file, "the file is no {}", message.GetTypeName());
  return message;
}

Tensor tensor_from(const proto::TensorProto& message) {
  ExternalData none;
  return read_tensor(message, none);
}

Datum::Map map_from(const proto::MapProto& message) {
  const Texts texts(message.string_keys().begin(), message.string_keys().end());
  const Tensor keys = texts.empty() ? Tensor::list({message.keys().begin(), message.keys().end()})
                                    : Tensor::of(DType::string, {std::ssize(texts)}, texts);
  const std::vector<Tensor> values = mapped(message.values().tensor_values(), tensor_from);
  return {keys, (values.empty() ? Tensor() : Tensor::joined(values)).reshaped(keys.extents())};
}

Datum sequence_from(const proto::SequenceProto& message) {
  if (message.elem_type() == proto::SequenceProto::MAP) return mapped(message.map_values(), map_from);
  return mapped(message.tensor_values(), tensor_from);
}

void write_map(const Datum::Map& map, proto::MapProto& message) {
  message.set_key_type(static_cast<int>(map.keys.dtype()));
  message.mutable_values()->set_elem_type(proto::SequenceProto::TENSOR);
  for (int64_t k = 0; k < map.keys.count(); ++k) {
    const Tensor key = map.keys.take({}, {k});
    key.dtype() == DType::string ? message.add_string_keys(key.values<std::string>()[0])
                                 : message.add_keys(key.integer());
    write_tensor(map.values.take({}, {k}), *message.mutable_values()->add_tensor_values());
  }
}

void write_sequence(const Datum& datum, proto::SequenceProto& message) {
  message.set_elem_type(datum.is<Datum::Maps>() ? proto::SequenceProto::MAP : proto::SequenceProto::TENSOR);
  if (datum.is<Datum::Maps>())
    for (const Datum::Map& map : datum.as<Datum::Maps>()) write_map(map, *message.add_map_values());
  else
    for (const Tensor& tensor : datum.as<Datum::Sequence>()) write_tensor(tensor, *message.add_tensor_values());
}

void write_optional(const Datum& datum, proto::OptionalProto& message) {
  if (!datum) return message.set_elem_type(proto::OptionalProto::UNDEFINED);
  message.set_elem_type(datum.is<Tensor>() ? proto::OptionalProto::TENSOR : proto::OptionalProto::SEQUENCE);
  datum.is<Tensor>() ? write_tensor(datum.tensor(), *message.mutable_tensor_value())
                     : write_sequence(datum, *message.mutable_sequence_value());
}

template <class Message, class Content>
std::string serialized(const std::string& name, const Content& content, void (*write)(const Content&, Message&)) {
  Message message;
  message.set_name(name);
  write(content, message);
  return message.SerializeAsString();
}

}  // namespace

Datum read_datum(const Bytes& bytes, const Type& type) {
  if (type.is_tensor()) return tensor_from(parsed<proto::TensorProto>(bytes));
  if (!type.optional)
    return type.container == Container::map ? map_from(parsed<proto::MapProto>(bytes))
                                            : sequence_from(parsed<proto::SequenceProto>(bytes));
  const auto optional = parsed<proto::OptionalProto>(bytes);
  if (optional.has_tensor_value()) return tensor_from(optional.tensor_value());
  return optional.has_sequence_value() ? sequence_from(optional.sequence_value()) : Datum();
}

std::string serialize_datum(const NamedDatum& datum, const Type& type) {
  if (type.optional) return serialized(datum.name, datum.datum, write_optional);
  if (datum.datum.is<Tensor>()) return serialized(datum.name, datum.datum.tensor(), write_tensor);
  if (datum.datum.is<Datum::Map>()) return serialized(datum.name, datum.datum.as<Datum::Map>(), write_map);
  return serialized(datum.name, datum.datum, write_sequence);
}

}  // namespace nncv::onnx
