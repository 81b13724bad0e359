#include "formats/nnp/parameters.h"

#include <climits>

#include "formats/io/wire.h"
#include "formats/nnp/parameters.pb.h"

namespace nncv::nnp {
namespace {

Parameter checked(const std::string& name, const Ints& extents, const std::vector<float>& data, bool is_trained) {
  const bool is_negative = std::ranges::any_of(extents, [](int64_t extent) { return extent < 0; });
  if (is_negative || product(extents) != std::ssize(data))
    fail(code::wrong_weights, "the parameter \"{}\" has the shape {}, but {} values", name, extents, data.size());
  return {name, Tensor::of(DType::float32, extents, data), is_trained};
}

// Only HDF5 keeps a type.
std::vector<float> floats_of(const Parameter& parameter) {
  const Tensor& tensor = parameter.tensor;
  if (tensor.dtype() != DType::float32)
    fail(code::unsupported, "the parameter \"{}\" is {}, which only --params-format h5 can hold", parameter.name,
         tensor.dtype());
  return tensor.values<float>();
}

}  // namespace

Parameters read_protobuf(std::string_view bytes, std::string_view file) {
  proto::Parameters stored;
  if (bytes.size() > INT_MAX || !stored.ParseFromString(bytes)) {
    expect_message_within_limits(bytes);
    fail(code::damaged_file, "{} is cut off, or is no file of nnabla's parameters", file);
  }
  if (stored.parameter().empty() && !stored.optimizer().empty() && stored.network().empty())
    fail(code::wrong_weights, "{} holds a solver's state, not parameters", file);
  return mapped(stored.parameter(), [](const proto::Parameter& parameter) {
    const auto& dims = parameter.shape().dim();
    return checked(parameter.variable_name(), {dims.begin(), dims.end()},
                   {parameter.data().begin(), parameter.data().end()}, parameter.need_grad());
  });
}

bool holds_binary_network(std::string_view bytes) {
  proto::Parameters stored;
  return bytes.size() <= INT_MAX && stored.ParseFromString(bytes) && !stored.network().empty();
}

Parameters read_inline(const Message& document) {
  return mapped(document.messages("parameter"), [](const Message& parameter) {
    const Reals data = parameter.reals("data");
    return checked(parameter.text("variable_name"), parameter.message("shape").integers("dim"),
                   {data.begin(), data.end()}, parameter.integer("need_grad") != 0);
  });
}

std::string write_protobuf(const Parameters& parameters) {
  proto::Parameters stored;
  for (const Parameter& parameter : parameters) {
    proto::Parameter& entry = *stored.add_parameter();
    const std::vector<float> data = floats_of(parameter);
    entry.set_variable_name(parameter.name);
    entry.mutable_shape()->mutable_dim()->Add(parameter.tensor.extents().begin(), parameter.tensor.extents().end());
    entry.mutable_data()->Add(data.begin(), data.end());
    entry.set_need_grad(parameter.is_trained);
  }
  if (stored.ByteSizeLong() > INT_MAX) fail(code::too_large, "more than 2 GB of parameters need --params-format h5");
  return stored.SerializeAsString();
}

std::vector<Field> write_inline(const Parameters& parameters) {
  return mapped(parameters, [](const Parameter& parameter) {
    return message_field(
        "parameter",
        {{string_field("variable_name", {parameter.name}), shape_field("shape", parameter.tensor.extents()),
          number_field("data", floats_of(parameter)), number_field("need_grad", std::vector{parameter.is_trained})}});
  });
}

}  // namespace nncv::nnp
