#include "formats/nnp/remainder.h"

#include "formats/nnp/remainder.pb.h"

namespace nncv::nnp {

void keep(Graph& graph, const Batch& batch) {
  proto::GraphRemainder kept;
  if (batch.input) kept.set_batch_input(batch.input.name());
  kept.set_batch_axis(batch.axis);
  kept.set_batch_size(batch.size);
  graph.remainder = kept.SerializeAsString();
}

Batch batch_of(const Graph& graph) {
  proto::GraphRemainder kept;
  std::ignore = kept.ParseFromString(graph.remainder);
  const auto input = std::ranges::find(graph.inputs, kept.batch_input(), &Value::name);
  return {input == graph.inputs.end() ? Value() : *input, kept.batch_axis(), kept.batch_size()};
}

void keep(Model& model, const Container& container) {
  proto::ModelRemainder kept;
  kept.set_describes_graph(true);
  kept.set_document(print_text(container.document));
  for (const auto& [name, bytes] : container.other_members) {
    auto& member = *kept.add_other_members();
    member.set_name(name);
    member.set_contents(bytes.view);
  }
  for (const Parameter& parameter : container.parameters)
    if (!parameter.is_trained) kept.add_untrained_parameters(parameter.name);
  model.remainder = kept.SerializeAsString();
}

void keep_raised(Model& model, const std::set<std::string>& untrained_parameters) {
  proto::ModelRemainder kept;
  std::ignore = kept.ParseFromString(model.remainder);
  kept.set_describes_graph(false);
  for (const std::string& name : untrained_parameters) kept.add_untrained_parameters(name);
  model.remainder = kept.SerializeAsString();
}

Kept kept_in(const Model& model) {
  proto::ModelRemainder kept;
  std::ignore = kept.ParseFromString(model.remainder);
  const std::set<std::string> untrained(kept.untrained_parameters().begin(), kept.untrained_parameters().end());
  const auto as_parameter = [&](const Value& weight) {
    return Parameter{weight.name(), *weight.known(), !untrained.contains(weight.name())};
  };
  const auto as_member = [](const auto& member) { return ZipMember{member.name(), Bytes::owning(member.contents())}; };
  return {{parse_text(kept.document(), "the network"), mapped(model.graph.weights, as_parameter),
           mapped(kept.other_members(), as_member)},
          untrained,
          kept.describes_graph()};
}

}  // namespace nncv::nnp
