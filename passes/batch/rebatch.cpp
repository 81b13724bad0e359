// The graph is built again with a symbol for the batch. The old graph's shapes show what each node did to the fixed
// batch, and the trace shows where the samples are, so a node that pins them can be told what to do instead.
#include "passes/batch/rebatch.h"

#include "graph/names.h"
#include "passes/batch/batch_trace.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

std::vector<Type> input_types_with(const Graph& graph, const Bindings& sizes) {
  return mapped(graph.inputs, [&](const Value& input) {
    if (!input.has_shape()) return input.type();
    return input.type().with_shape(mapped(input.shape(), [&](const Dim& dim) { return dim.substitute(sizes); }));
  });
}

Graph with_sizes(const Graph& graph, const Bindings& sizes) {
  return rewrite(graph, [](Lowering& op) { op.copy(); }, input_types_with(graph, sizes));
}

class Rebatcher {
 public:
  Rebatcher(const Dim& batch, int64_t old_size) : trace_(batch), batch_(batch), old_size_(old_size) {}

  void operator()(Lowering& op) {
    const Node& node = op.node();
    Values inputs = op.inputs();
    const auto lead =
        std::ranges::find_if(inputs, [&](const Value& input) { return trace_.place_of(input).has_value(); });
    if (lead == inputs.end() || is_carried(node) || !node.outputs[0].has_shape() || !node.subgraphs.empty()) {
      op.copy();
    } else if (pins_by_reshaping(op)) {
      op.set_output(0, reshape(op));
    } else {
      adapt_operands(op, inputs, lead - inputs.begin());
      op.become(node.op, inputs);
    }
    follow(op, inputs);
  }

 private:
  void follow(Lowering& op, const Values& inputs) {
    Node built = op.node();
    built.inputs = inputs;
    built.captures = mapped(built.captures, [&](const Value& old) { return op.translated(old); });
    built.outputs = mapped(built.outputs, [&](const Value& old) { return op.translated(old); });
    if (const auto mixing = trace_.follow(built)) fail(code::mixed_samples, "the batch cannot be freed: {}", *mixing);
  }

  [[nodiscard]] bool mentions_batch(const Value& list) const {
    const auto elements = list ? list.elements() : std::nullopt;
    return elements &&
           std::ranges::any_of(*elements, [&](const Dim& size) { return size.symbols().contains(batch_.text()); });
  }

  [[nodiscard]] bool pins_by_reshaping(const Lowering& op) const {
    const Node& node = op.node();
    const auto place = trace_.place_of(op.input(0));
    if (!place || product(node.outputs[0].shape()).depends_on_data()) return false;
    if (node.op == "Flatten") return AttributeReader(node.attributes).integer("axis") <= place->axis;
    if (node.op == "Squeeze") {
      const Tensor* axes = node.input(1).known();
      return axes == nullptr ||
             std::ranges::contains(normalize_axes(axes->integers(), op.input(0).rank()), place->axis);
    }
    return node.op == "Reshape" && !mentions_batch(op.input(1));
  }

  Value reshape(Lowering& op) const {
    Shape shape = op.node().outputs[0].shape();
    const std::vector<BatchPlace> places = trace_.places_after_reshape(op.input(0), shape, old_size_);
    if (places.empty())
      fail(code::mixed_samples, "the batch cannot be freed: no axis of {} holds the samples of {}", shape,
           op.node().inputs[0].shape());
    Dim& size = shape[places[0].axis];
    size = floor_div(size, old_size_) * batch_;
    return op.reshape(op.input(0), shape);
  }

  // Repeats what an operand holds for one sample along its batch axis.
  Value spread(Lowering& op, const Value& operand, int64_t axis, const Dim& size, const BatchPlace& place) const {
    const Shape& shape = operand.shape();
    if (shape[axis] == 1) return op.expand(operand, replaced(shape, axis, size));
    const Dim outer = floor_div(shape[axis], place.run * old_size_);
    const auto split_with = [&](const Dim& samples) {
      return concat(concat(first(shape, axis), {outer, samples, place.run}), drop(shape, axis + 1));
    };
    if (const Tensor* known = operand.known()) {
      const Tensor split = known->reshaped(to_extents(split_with(old_size_)));
      if (split.strided(split.extents(), replaced(strides_of(split.extents()), axis + 1, 0), 0) != split)
        fail(code::mixed_samples, "the batch cannot be freed: a constant of shape {} differs from sample to sample",
             shape);
    }
    const Value one = op.slice(op.reshape(operand, split_with(old_size_)), axis + 1, 0, 1);
    return op.reshape(op.expand(one, split_with(batch_)), replaced(shape, axis, size));
  }

  // The axis of input k that meets the lead's batch axis, if the op needs the two to agree there.
  static std::optional<int64_t> matching_axis(const Node& node, int64_t k, int64_t lead, int64_t axis) {
    const AttributeReader attributes(node.attributes);
    const Value& operand = node.inputs[k];
    if (has_trait(node, Trait::recurs)) {
      if (k < 4 || k > 6) return std::nullopt;
      return k == 4 || attributes.flag("layout", false) ? 0 : 1;
    }
    if (has_trait(node, Trait::aligns_operands))
      return axis == attributes.integer("axis") ? std::nullopt : std::optional(axis);
    const int64_t aligned = axis + operand.rank() - node.inputs[lead].rank();
    const bool multiplies = node.op == "MatMul" && aligned < operand.rank() - 2;
    const bool broadcasts = multiplies || node.outputs[0].shape() == node.inputs[lead].shape();
    return broadcasts && aligned >= 0 && operand.dim(aligned) != 1 &&
                   (multiplies || operand.rank() > 1 || node.inputs[lead].rank() == 1)
               ? std::optional(aligned)
               : std::nullopt;
  }

  // Constant indices by which each sample reads from itself, as masks and `as_strided` are exported. Those of the
  // first sample are moved on for each further one. Absent if they are of another kind.
  Value indices_for_each_sample(Lowering& op, const BatchPlace& place) const {
    const Node& node = op.node();
    const Tensor* known = node.inputs[1].known();
    const Dim extent = node.inputs[0].dim(place.axis);
    if (known == nullptr || known->rank() == 0 || known->extents()[0] != old_size_ || !place.run.is_constant() ||
        extent != place.run * old_size_)
      return {};
    const bool takes_tuples = node.op == "GatherND";
    const AttributeReader attributes(node.attributes);
    const int64_t depth = takes_tuples ? known->extents().back() : 1, coordinate = takes_tuples ? place.axis : 0;
    if (takes_tuples ? attributes.integer("batch_dims") != 0 || known->rank() < 2 || coordinate >= depth
                     : attributes.integer("axis") != place.axis)
      return {};

    const Ints all = known->integers(), own = first(all, known->count() / old_size_);
    const Ints step = replaced(Ints(depth, 0), coordinate, place.run.value());
    for (int64_t k = 0; k < std::ssize(all); ++k) {
      const int64_t index = own[k % std::ssize(own)];
      if (all[k] != index + (k / std::ssize(own) * step[k % depth]) ||
          (k % depth == coordinate && (index < 0 || index >= step[coordinate])))
        return {};
    }
    const Value shifts = op.mul(op.aligned(op.range(batch_), 0, known->rank()), constant(step));
    return op.add(constant(Tensor::of(DType::int64, replaced(known->extents(), 0, 1), own)), shifts);
  }

  void adapt_look_up(Lowering& op, Values& inputs, int64_t lead) const {
    const BatchPlace place = trace_.place_of(inputs[lead]).value();
    const Tensor* old_indices = op.node().inputs[1].known();
    if (lead == 0 && !trace_.place_of(inputs[1])) {
      if (const Value indices = indices_for_each_sample(op, place)) inputs[1] = indices;
    } else if (lead == 1 && old_indices != nullptr && old_size_ == 1) {
      // The table has stayed that of one sample, so all samples read it as the first did.
      inputs[1] = spread(op, constant(*old_indices), place.axis, inputs[1].dim(place.axis), place);
    }
  }

  void adapt_operands(Lowering& op, Values& inputs, int64_t lead) const {
    const Node& node = op.node();
    const BatchPlace place = trace_.place_of(inputs[lead]).value();
    const Dim size = inputs[lead].dim(place.axis), old_size = node.inputs[lead].dim(place.axis);
    const auto with_size = [&](const Value& list, int64_t position) {
      return op.sizes(replaced(list.elements().value(), position, size));
    };

    if (node.op == "Resize" && node.input(3) && inputs[3].elements() && !find_attribute(node.attributes, "axes")) {
      inputs[3] = with_size(inputs[3], place.axis);
    } else if (node.op == "Expand" && inputs[1].elements()) {
      const int64_t position = place.axis + product(inputs[1].extents()) - inputs[0].rank();
      if (position >= 0 && node.outputs[0].dim(place.axis - inputs[0].rank()) == old_size)
        inputs[1] = with_size(inputs[1], position);
    } else if (node.op == "Gather" || node.op == "GatherND") {
      adapt_look_up(op, inputs, lead);
    } else if (node.op == "Slice" && node.outputs[0].dim(place.axis) == old_size) {
      take_whole_axis(op, inputs, place.axis);
    } else {
      for (int64_t k = 0; k < std::ssize(inputs); ++k) {
        if (!inputs[k] || !inputs[k].has_shape() || trace_.place_of(inputs[k])) continue;
        const auto axis = matching_axis(node, k, lead, place.axis);
        if (axis && inputs[k].dim(*axis) == old_size) inputs[k] = spread(op, inputs[k], *axis, size, place);
      }
    }
  }

  // A slice that took the whole of the fixed batch goes on taking all of it.
  static void take_whole_axis(Lowering& op, Values& inputs, int64_t axis) {
    const Tensor *ends = inputs[2].known(), *listed = op.optional_input(3).known();
    if (ends == nullptr || inputs[1].known() == nullptr) return;
    const Ints axes = listed != nullptr ? normalize_axes(listed->integers(), inputs[0].rank()) : iota(0, ends->count());
    const int64_t k = std::ranges::find(axes, axis) - axes.begin();
    if (k == std::ssize(axes)) return;
    inputs[1] = constant(Tensor::of(ends->dtype(), ends->extents(), replaced(inputs[1].known()->integers(), k, 0)));
    inputs[2] = constant(Tensor::of(ends->dtype(), ends->extents(), replaced(ends->integers(), k, INT32_MAX)));
  }

  BatchTrace trace_;
  Dim batch_;
  int64_t old_size_;
};

Graph rebatch(const Graph& fixed, const std::vector<Type>& free_types, const Dim& batch, int64_t old_size) {
  Graph freed = rewrite(fixed, Rebatcher(batch, old_size), free_types);
  throw_errors(batch_faults(freed));
  return freed;
}

// The least size at which a graph with a symbol for its batch works at all.
int64_t pinned_size(Graph graph, bool was_fixed) {
  // A batch of 1 would broadcast against a constant too, but the constant's size is the one that was meant.
  for (Constraint& constraint : graph.constraints)
    if (constraint.relation == Constraint::Relation::broadcastable) constraint.relation = Constraint::Relation::equal;
  constexpr int64_t largest_tried = 4096;
  int64_t size = 1;
  while (size <= largest_tried && !takes_batch(graph, size)) ++size;
  // A model that runs at other sizes too has a meaning there, which mending would change.
  const bool takes_others =
      std::ranges::any_of(Ints{size + 1, 2 * size, size + 16}, std::bind_front(takes_batch, std::cref(graph)));
  if (size > largest_tried || (takes_others && !was_fixed)) throw Error(batch_faults(graph));
  return size;
}

Rebatched free_symbolic_batch(const Graph& graph, const Dim& batch, bool was_fixed) {
  if (batch_faults(graph).empty()) return {graph, 1};
  const int64_t size = pinned_size(graph, was_fixed);
  return {rebatch(fix_batch(graph, size), mapped(graph.inputs, &Value::type), batch, size), size};
}

Rebatched free_fixed_batch(const Graph& graph, const Texts& unbatched) {
  const Value lead = leading_input(graph);
  if (!lead || !lead.dim(0).is_constant() || lead.dim(0) == 0)
    fail(code::pinned_batch, "no input has an axis that could be the batch");

  UniqueNames symbols;
  for (const Value& input : graph.inputs)
    for (const Dim& dim : input.type().shape.value_or(Shape{})) symbols.claim(dim.text());
  const Dim batch = Dim::symbol(symbols.claim("N"));
  const Dim& size = lead.dim(0);
  const std::vector<Type> types = mapped(graph.inputs, [&](const Value& input) {
    const bool has_batch = has_axes(input) && input.dim(0) == size && !std::ranges::contains(unbatched, input.name());
    return has_batch ? input.type().with_shape(replaced(input.shape(), 0, batch)) : input.type();
  });
  return {rebatch(graph, types, batch, size.value()), size.value()};
}

}  // namespace

Rebatched free_batch(const Graph& graph, const Texts& unbatched, bool was_fixed) try {
  const auto batch = batch_symbol(graph);
  return batch ? free_symbolic_batch(graph, *batch, was_fixed) : free_fixed_batch(graph, unbatched);
} catch (Error& error) {
  // The model is sound as it is; it is the conversion that cannot be done.
  for (Diagnostic& diagnostic : error.diagnostics) diagnostic.code.status = Status::unsupported;
  throw;
}

bool takes_batch(const Graph& graph, int64_t size) {
  const Value input = leading_input(graph);
  if (!input) return false;
  const auto fails = [&](const Constraint& constraint) {
    return constraint.holds({{input.dim(0).text(), size}}) == Truth::no;
  };
  return input.dim(0).is_symbol() ? std::ranges::none_of(graph.constraints, fails) : input.dim(0) == size;
}

Graph fix_batch(const Graph& graph, int64_t size) {
  return with_sizes(graph, {{leading_input(graph).dim(0).text(), size}});
}

}  // namespace nncv
