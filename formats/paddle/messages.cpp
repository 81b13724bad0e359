#include "formats/paddle/messages.h"

#include "formats/paddle/messages.pb.h"
#include "formats/paddle/variables.h"
#include "formats/paddle/write.h"

namespace nncv::paddle {
namespace {

template <class Message>
Message parsed(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) fail(code::call_failed, "the message is damaged");
  return message;
}

}  // namespace

std::string encode_fluid_message(const NamedDatum& variable) {
  proto::FluidVariable message;
  message.set_name(variable.name);
  if (variable.datum) {
    const Tensor& tensor = variable.datum.tensor();
    message.set_element_type(element_type_of(tensor.dtype()).number);
    message.mutable_dims()->Assign(tensor.extents().begin(), tensor.extents().end());
    message.set_data(tensor.bytes());
  } else {
    message.set_reply_name(variable.name);
  }
  return message.SerializeAsString();
}

NamedDatum decode_fluid_message(const std::string& message) {
  auto stored = parsed<proto::FluidVariable>(message);
  if (!stored.has_data() && stored.dims().empty()) return {stored.name(), {}};
  const DType dtype = element_type_numbered(stored.element_type());
  if (stored.kind() != 0 || dtype == DType::undefined)
    fail(code::unsupported, "only dense tensors of Paddle's element types are supported");
  if (std::ranges::any_of(stored.levels(), [](const auto& level) { return level.offsets_size() > 2; }))
    fail(code::unsupported, "a tensor that holds several sequences is not supported");
  const Bytes data = Bytes::owning(std::move(*stored.mutable_data()));
  return {stored.name(), Tensor::view(dtype, listed<int64_t>(stored.dims()), data.view, data.owner)};
}

std::string fluid_reply_name(const std::string& request) { return parsed<proto::FluidVariable>(request).reply_name(); }

std::string encode_2017_message(const NamedDatum& variable) {
  proto::EarlyVariable message;
  message.set_name(variable.name);
  if (variable.datum) message.set_tensor(header_of(variable.datum.tensor()).append(variable.datum.tensor().bytes()));
  return message.SerializeAsString();
}

NamedDatum decode_2017_message(const std::string& message) {
  auto stored = parsed<proto::EarlyVariable>(message);
  if (!stored.has_tensor()) return {stored.name(), {}};
  const std::optional<Tensor> tensor = read_only_tensor(Bytes::owning(std::move(*stored.mutable_tensor())));
  if (!tensor) fail(code::call_failed, "the message's tensor is damaged, or has not the size that it states");
  return {stored.name(), *tensor};
}

std::string reply_name_2017(const std::string& request) { return parsed<proto::EarlyVariable>(request).name(); }

}  // namespace nncv::paddle
