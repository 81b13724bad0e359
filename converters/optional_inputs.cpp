#include "converters/optional_inputs.h"

#include "graph/walk.h"

namespace nncv {

Texts optional_input_names(const Model& model) {
  return mapped(model.optional_inputs, [](const OptionalInput& input) { return input.weight.name(); });
}

void expose_optional_inputs(Model& model, const Texts& names) {
  ValueMap<Value> inputs;
  for (const auto& [weight, type] : model.optional_inputs) {
    const std::string& name = weight.name();
    if (std::ranges::contains(names, name) && !std::ranges::contains(model.graph.inputs, name, &Value::name))
      inputs[weight] = model.graph.inputs.emplace_back(name, type);
  }
  if (!inputs.empty()) substitute(model.graph, inputs);
}

void restore_optional_inputs(Model& model, const std::vector<OptionalInput>& optional_inputs) {
  ValueMap<Value> weights;
  const Values exposed = last(model.graph.inputs, std::ssize(optional_inputs));
  for (size_t k = 0; k < exposed.size(); ++k) weights[exposed[k]] = optional_inputs[k].weight;
  if (weights.empty()) return;
  substitute(model.graph, weights);
  model.graph.weights = concat(mapped(optional_inputs, &OptionalInput::weight), model.graph.weights);
  model.optional_inputs = optional_inputs;
}

const Tensor* default_of(const Model& model, const Value& input) {
  for (const OptionalInput& optional : model.optional_inputs)
    if (optional.weight.name() == input.name()) return optional.weight.known();
  return nullptr;
}

Values required_inputs(const Model& model) {
  Values required = model.graph.inputs;
  std::erase_if(required, [&](const Value& input) { return default_of(model, input) != nullptr; });
  return required;
}

}  // namespace nncv
