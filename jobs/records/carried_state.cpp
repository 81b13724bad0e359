#include "jobs/records/carried_state.h"

#include "converters/interface.h"
#include "converters/optional_inputs.h"
#include "inputs/arrangement.h"

namespace nncv {
namespace {

// A state that grows, as a cache does, starts empty. Any other free size is that of the batch.
Tensor zero_state(const Value& input, const Value& output) {
  if (!input.type().is_tensor() || !input.has_shape())
    fail(code::usage, "the state \"{0}\" has no shape to start from; give it with -i {0}=FILE", input.name());
  const bool tells_growth = output.has_shape() && output.rank() == input.rank();
  return Tensor(input.dtype(), mapped(iota(0, input.rank()), [&](int64_t axis) -> int64_t {
                  const Dim& size = input.dim(axis);
                  if (size.is_constant()) return size.value();
                  return tells_growth && at_most(size + 1, output.dim(axis)) == Truth::yes ? 0 : 1;
                }));
}

}  // namespace

CarriedState::CarriedState(const Model& model, const std::vector<Carry>& carries)
    : model_(model), shown_(iota(0, std::ssize(model.graph.outputs))) {
  for (const Carry& carry : carries) {
    const Link link{position_of(model, model.graph.outputs, carry.output, "output"),
                    position_of(model, model.graph.inputs, carry.input, "input")};
    if (std::ranges::contains(links_, link.input, &Link::input))
      fail(code::usage, "--carry feeds the input \"{}\" twice", carry.input);
    links_.push_back(link);
  }
  const auto is_carried = [&](int64_t output) { return std::ranges::contains(links_, output, &Link::output); };
  if (!std::ranges::all_of(shown_, is_carried)) std::erase_if(shown_, is_carried);
}

void CarriedState::start(GivenInputs& given, const Graph& graph) const {
  for (const auto [output, input] : links_) {
    if (given[input]) continue;
    const Tensor* usual = default_of(model_, model_.graph.inputs[input]);
    given[input] = usual != nullptr ? *usual : zero_state(graph.inputs[input], graph.outputs[output]);
  }
}

void CarriedState::advance(GivenInputs& given, const Data& outputs) const {
  for (const auto [output, input] : links_) {
    const Value& state = model_.graph.inputs[input];
    const Datum& next = outputs[output];
    if (state.type().is_tensor() &&
        (next.tensor().dtype() != state.dtype() || !has_room_for(state, next.tensor().extents())))
      fail(code::usage, "--carry cannot feed \"{}\", {}, to \"{}\", {}", model_.graph.outputs[output].name(),
           type_of(next.tensor()), state.name(), state.type());
    given[input] = next;
  }
}

}  // namespace nncv
