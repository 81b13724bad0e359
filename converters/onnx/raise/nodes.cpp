#include "converters/onnx/raise/nodes.h"

#include "converters/onnx/moved_operands.h"
#include "converters/onnx/raise/adjustments.h"
#include "converters/raising.h"
#include "formats/onnx/schema.h"
#include "graph/ops/op.h"

namespace nncv::onnx {
namespace {

/// An attribute value that only some opsets know, though the attribute is older.
struct Vintage {
  std::string_view op, attribute, value;
  int64_t since, until = INT64_MAX;
};

constexpr auto vintages = std::to_array<Vintage>({
    {"Pad", "mode", "wrap", 19},
    {"Resize", "coordinate_transformation_mode", "half_pixel_symmetric", 19},
    {"Resize", "coordinate_transformation_mode", "tf_half_pixel_for_nn", 11, 13},
    {"ScatterElements", "reduction", "max", 18},
    {"ScatterElements", "reduction", "min", 18},
    {"ScatterND", "reduction", "max", 18},
    {"ScatterND", "reduction", "min", 18},
});

void check_vintages(const Node& node, int64_t opset) {
  for (const auto& [op, attribute, value, since, until] : vintages)
    if (op == node.op && AttributeReader(node.attributes).text(attribute) == value)
      require(opset >= since && opset < until, fmt::format("{} has no {} \"{}\"", op, attribute, value));
}

void move_operands(Node& node, int64_t opset) {
  for (const MovedOperand& moved : moved_operands(node.op, opset)) {
    const Value operand = node.input(moved.position);
    if (!operand) continue;
    require(operand.is_weight(), fmt::format("{} needs its {} to be constant", node.op, moved.attribute));
    const Tensor& known = *operand.known();
    const std::string name(moved.attribute);
    using enum MovedOperand::Form;
    if (moved.form == like_input) {
      node.attributes.emplace_back(name, known.real());
    } else if (moved.form == reals) {
      node.attributes.emplace_back(name, known.reals());
    } else if (moved.form == integer || name == "k") {
      node.attributes.emplace_back(name, known.integer());
    } else if (name == "axes" && opset < 11) {
      const Value& ranked = node.op == "Unsqueeze" ? node.outputs[0] : node.inputs[0];
      node.attributes.emplace_back(
          name, ranked.has_shape() ? normalize_axes(known.integers(), ranked.rank()) : known.integers());
    } else if (known.count() > 0) {
      node.attributes.emplace_back(name, known.integers());
    }
    node.inputs[moved.position] = {};
  }
}

}  // namespace

int64_t ml_opset_for(int64_t opset) {
  // Version 5 adds only TreeEnsemble, and withdraws the op that core has in its place.
  constexpr std::array first_opsets{11, 16, 20};
  return 1 + std::ranges::count_if(first_opsets, [&](int64_t first) { return opset >= first; });
}

Node raise_node(Node node, int64_t opset) {
  if (is_carried(node)) {
    node.op.erase(0, node.op.find("::") + 2);
    return node;
  }
  if (node.op == "Tokenizer") {
    node.dialect = vendor_dialect;
    return node;
  }
  check_vintages(node, opset);
  const Attributes& defaults = find_op(node.op)->attributes;
  std::erase_if(node.attributes,
                [&](const Attribute& attribute) { return std::ranges::contains(defaults, attribute); });

  adjust(node, opset);
  move_operands(node, opset);
  while (!node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();

  const bool is_ml = is_ml_op(node.op);
  node.dialect = is_ml ? ml_dialect : dialect;
  const auto why = objection_to(node, is_ml ? ml_opset_for(opset) : opset);
  require(!why, why.value_or(""));
  return node;
}

}  // namespace nncv::onnx
