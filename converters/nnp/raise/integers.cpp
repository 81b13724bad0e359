#include "converters/nnp/raise/integers.h"

#include <ranges>

#include "converters/nnp/raise/functions.h"
#include "graph/base/tables.h"
#include "graph/ops/properties.h"

namespace nncv::nnp {
namespace {

/// What is known of the elements of an integer or boolean value.
struct Reach {
  /// No element is larger in magnitude.
  double most = 0;
  /// The first place on the way here at which an element may have been rounded.
  std::optional<Origin> rounded_at = {};
  /// Whether nothing has been computed since, so that only elements above 2^24 can be off.
  bool keeps_order = true;
};

double most_of(DType dtype) { return dtype == DType::boolean ? 1 : std::max(highest_of(dtype), -lowest_of(dtype)); }

// A free batch counts as large as float32 can count.
double most_of(const Dim& size) {
  return std::min(std::max(size.bounds().high, -size.bounds().low), largest_exact_integer);
}

// The source fails if one of these is outside its table.
ValueSet indices_in(const Graph& core) {
  ValueSet indices;
  for (const Node& node : core.nodes | std::views::reverse) {
    if (has_trait(node, Trait::looks_up)) indices.insert(node.inputs[1]);
    if (has_trait(node, Trait::keeps_elements) && indices.contains(node.outputs[0])) indices.insert(node.inputs[0]);
  }
  return indices;
}

class ReachTracer {
 public:
  void take_input(const Value& input) {
    if (is_float(input.dtype()) || most_of(input.dtype()) <= largest_exact_integer) return;
    reaches_[input] = {most_of(input.dtype()), Origin{"input", input.name()}};
  }

  void follow(const Node& node) {
    if (node.inputs.empty()) return;
    const std::vector<Reach> operands = mapped(node.inputs, [&](const Value& input) { return reach_of(input); });
    const Reach inherited = inherited_by(node, operands);
    for (const Value& output : node.outputs) {
      if (!output || is_float(output.dtype()) || output.elements()) continue;
      const auto computed = result_of(node, mapped(operands, &Reach::most));
      Reach reach{std::min(computed ? *computed : largest_operand(node, output, operands), most_of(output.dtype())),
                  inherited.rounded_at, inherited.keeps_order && !(computed && inherited.rounded_at)};
      const bool is_small = reach.most < largest_exact_integer;
      if (computed && !is_small && !reach.rounded_at) reach.rounded_at = node.origin;
      // What has been clipped or compared is exact again, unless the rounding has already spread to small numbers.
      const bool caps = node.op == "Clip" || output.dtype() == DType::boolean;
      if (reach.rounded_at && is_small && !(caps && reach.keeps_order)) refuse(*reach.rounded_at);
      if (is_small) reach = {reach.most};
      reaches_[output] = reach;
    }
  }

  void check(const Value& output) const {
    if (const auto place = reach_of(output).rounded_at) refuse(*place);
  }

 private:
  [[noreturn]] static void refuse(const Origin& place) {
    throw Error({{Severity::error, code::unsupported,
                  "NNP cannot hold it: integers that can pass 2^24, where nnabla would round them", place}});
  }

  static Reach inherited_by(const Node& node, std::vector<Reach> operands) {
    // An index that large would be outside its table, and a shape is not made of the elements.
    if (has_trait(node, Trait::looks_up)) operands.resize(1);
    if (has_trait(node, Trait::reads_shape_only)) return {};
    std::erase_if(operands, [](const Reach& operand) { return !operand.rounded_at; });
    if (operands.empty()) return {};
    const bool meets_another = operands.size() > 1 && !has_trait(node, Trait::moves_data);
    return {0, operands[0].rounded_at, !meets_another && std::ranges::all_of(operands, &Reach::keeps_order)};
  }

  [[nodiscard]] Reach reach_of(const Value& value) const {
    if (!value || is_float(value.dtype())) return {};
    if (const auto found = reaches_.find(value); found != reaches_.end()) return found->second;
    const auto larger = [](double most, double one) { return std::max(most, std::abs(one)); };
    if (value.known() != nullptr) return {std::ranges::fold_left(value.known()->reals(), 0.0, larger)};
    if (const auto sizes = value.elements())
      return {std::ranges::fold_left(mapped(*sizes, [](const Dim& size) { return most_of(size); }), 0.0, larger)};
    return {std::min(most_of(value.dtype()), largest_exact_integer - 1)};
  }

  // For the ops that compute new numbers.
  static std::optional<double> result_of(const Node& node, const Reals& most) {
    if (node.op == "Add" || node.op == "Sub") return most[0] + most[1];
    if (node.op == "Mul" || node.op == "PRelu") return most[0] * std::max(most[1], 1.0);
    if (node.op == "Pow") return is_float(node.inputs[1].dtype()) ? HUGE_VAL : std::pow(most[0], most[1]);
    if (has_trait(node, Trait::weighs))
      return std::ranges::fold_left(most, most_of(product(node.inputs[0].shape())),
                                    [](double all, double one) { return all * std::max(one, 1.0); });
    if (node.op == "ReduceSumSquare") return most[0] * most[0] * most_of(product(node.inputs[0].shape()));
    const bool adds = node.op == "ReduceSum" || node.op == "ReduceL1" || node.op == "ReduceMean" || node.op == "CumSum";
    if (!adds && node.op != "ReduceProd" && node.op != "CumProd") return std::nullopt;
    const double terms = most_of(product(picked(node.inputs[0].shape(), mixed_axes(node))));
    return adds ? most[0] * terms : std::pow(most[0], terms);
  }

  // For the ops that pick among numbers that float32 already holds.
  static double largest_operand(const Node& node, const Value& output, const std::vector<Reach>& operands) {
    if (node.op == "Mod") return operands[1].most;
    if (node.op == "Cast") return is_float(node.inputs[0].dtype()) ? HUGE_VAL : operands[0].most;
    if (node.op.starts_with("Arg") || output != node.outputs[0])
      return most_of(product(picked(node.inputs[0].shape(), mixed_axes(node))));
    if (node.op == "Clip" && node.input(1) && node.input(2)) return std::max(operands[1].most, operands[2].most);
    if (node.op == "ConstantOfShape") return std::abs(AttributeReader(node.attributes).tensor("value").real());
    if (node.op == "Pad") return std::max(operands[0].most, operands.size() > 2 ? operands[2].most : 0);
    const bool takes_all = has_trait(node, Trait::elementwise) || has_trait(node, Trait::aligns_operands);
    return takes_all ? std::ranges::max(mapped(operands, &Reach::most)) : operands[0].most;
  }

  ValueMap<Reach> reaches_;
};

}  // namespace

void require_exact_integers(const Graph& core) {
  ReachTracer tracer;
  const ValueSet indices = indices_in(core);
  for (const Value& input : core.inputs)
    if (!indices.contains(input)) tracer.take_input(input);
  for (const Node& node : core.nodes) tracer.follow(node);
  for (const Value& output : core.outputs) tracer.check(output);
}

}  // namespace nncv::nnp
