#include "formats/nnp/schema.h"

namespace nncv::nnp {
namespace {

/// The fields of the messages that bear on inference, by the name of the field that holds one.
const std::map<std::string, Texts> known_fields = {
    {"file",
     {"version", "global_config", "training_config", "network", "parameter", "dataset", "optimizer", "monitor",
      "executor"}},
    {"network", {"name", "batch_size", "repeat_info", "variable", "function"}},
    {"repeat_info", {"id", "times"}},
    {"variable", {"name", "type", "repeat_id", "shape", "initializer"}},
    {"shape", {"dim"}},
    {"initializer", {"type", "multiplier"}},
    {"function", {"name", "type", "repeat_id", "context", "input", "output"}},
    {"parameter", {"variable_name", "shape", "data", "need_grad"}},
    {"executor",
     {"name", "network_name", "num_evaluations", "repeat_evaluation_type", "need_back_propagation", "data_variable",
      "generator_variable", "loss_variable", "output_variable", "parameter_variable", "no_image_normalization"}},
    {"data_variable", {"variable_name", "data_name"}},
    {"generator_variable", {"variable_name", "type", "multiplier"}},
    {"output_variable", {"variable_name", "type", "data_name"}},
};

void add_unknown_fields(const std::string& kind, const Message& message, std::set<std::string>& found) {
  const auto known = known_fields.find(kind);
  if (known == known_fields.end()) return;
  for (const Field& field : message.fields) {
    if (kind == "function" && field.name.ends_with("_param")) continue;
    if (std::ranges::contains(known->second, field.name))
      add_unknown_fields(field.name, field.message, found);
    else
      found.insert(fmt::format("nnabla's {} has no field \"{}\", so it is passed over", kind, field.name));
  }
}

}  // namespace

Diagnostics unknown_fields(const Message& document) {
  std::set<std::string> found;
  add_unknown_fields("file", document, found);
  return mapped(found, [](const std::string& message) { return Diagnostic{Severity::warning, code::syntax, message}; });
}

}  // namespace nncv::nnp
