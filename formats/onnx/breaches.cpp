// What ONNX's checker rejects in the messages themselves. It cannot be asked, since it loads every weight.
#include "formats/onnx/protos.h"

namespace nncv::onnx {
namespace {

using Message = proto::AttributeProto;

/// The kinds of value that an attribute holds.
std::vector<Message::AttributeType> kinds_in(const Message& attribute) {
  const auto fields = std::to_array<std::pair<Message::AttributeType, bool>>({
      {Message::FLOAT, attribute.has_f()},
      {Message::INT, attribute.has_i()},
      {Message::STRING, attribute.has_s()},
      {Message::TENSOR, attribute.has_t()},
      {Message::GRAPH, attribute.has_g()},
      {Message::FLOATS, attribute.floats_size() > 0},
      {Message::INTS, attribute.ints_size() > 0},
      {Message::STRINGS, attribute.strings_size() > 0},
      {Message::TENSORS, attribute.tensors_size() > 0},
  });
  std::vector<Message::AttributeType> kinds;
  for (const auto& [kind, is_present] : fields)
    if (is_present) kinds.push_back(kind);
  return kinds;
}

}  // namespace

Diagnostics breaches_in(const proto::ModelProto& model) {
  Diagnostics found;
  const auto report = [&](Code kind, const std::string& message) {
    found.emplace_back(Severity::error, kind, message);
  };
  if (model.ir_version() < 1 || model.ir_version() > proto::IR_VERSION)
    report(code::unknown_format, fmt::format("the file declares IR version {}, but ONNX has versions 1 to {}",
                                             model.ir_version(), int64_t{proto::IR_VERSION}));
  std::set<std::string> keys;
  for (const auto& entry : model.metadata_props())
    if (!keys.insert(entry.key()).second)
      report(code::redefined_value, fmt::format("the metadata key \"{}\" stands twice", entry.key()));
  return found;
}

Diagnostics attribute_faults(const proto::NodeProto& node, const Origin& origin) {
  Diagnostics found;
  std::set<std::string_view> names;
  for (const Message& attribute : node.attribute()) {
    const auto report = [&](std::string_view fault) {
      found.emplace_back(Severity::error, code::bad_attribute,
                         fmt::format("the attribute \"{}\" {}", attribute.name(), fault), origin);
    };
    if (!names.insert(attribute.name()).second) report("stands twice");
    const auto kinds = kinds_in(attribute);
    if (kinds.size() > 1) report("holds values of several types");
    if (kinds.size() == 1 && attribute.type() != Message::UNDEFINED && attribute.type() != kinds[0])
      report(fmt::format("is declared as {}, but holds {}", Message::AttributeType_Name(attribute.type()),
                         Message::AttributeType_Name(kinds[0])));
  }
  return found;
}

}  // namespace nncv::onnx
