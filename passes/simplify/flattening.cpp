// A dense layer can take an image's elements in any order, if its weight has them in the same one.
#include "graph/ops/properties.h"
#include "passes/layout.h"
#include "passes/simplify/rules.h"

namespace nncv::simplifying {
namespace {

bool treats_all_alike(const Node* node) {
  const bool codes = node->op == "QuantizeLinear" || node->op == "DequantizeLinear";
  return codes ? product(node->inputs[1].shape()) == 1 : node->op == "Clip";
}

/// Of a stored matrix, or of one that is dequantized with no scale along that axis. Absent for any other.
Value reordered_along(Lowering& op, const Matcher& graph, const Value& matrix, int64_t axis, const Ints& positions) {
  if (graph.uses().count(matrix) != 1) return {};
  if (matrix.is_weight()) {
    const Tensor& stored = *matrix.known();
    const int64_t columns = stored.extents()[1];
    return Value::weight(matrix.name(), stored.take(stored.extents(), mapped(iota(0, stored.count()), [&](int64_t k) {
                                                      return axis == 0
                                                                 ? (positions[k / columns] * columns) + (k % columns)
                                                                 : k - (k % columns) + positions[k % columns];
                                                    })));
  }
  const Node* coding = graph.writer(matrix, "DequantizeLinear");
  if (coding == nullptr) return {};
  const AttributeReader attributes(coding->attributes);
  if (!treats_all_alike(coding) && (attributes.integer("axis") == axis || attributes.integer("block_size") != 0))
    return {};
  const Value levels = reordered_along(op, graph, coding->inputs[0], axis, positions);
  if (!levels) return {};
  return op.emit(coding->op, replaced(mapped(coding->inputs, std::bind_front(&Lowering::translated, &op)), 0, levels),
                 coding->attributes);
}

}  // namespace

bool move_transposition_into_weight(Lowering& op, const Matcher& graph) {
  const Node& product = op.node();
  if (product.op != "Gemm" && product.op != "MatMul") return false;
  const AttributeReader attributes(product.attributes);
  const Value &rows = product.inputs[0], &matrix = product.inputs[1];
  if (!rows.has_shape() || rows.rank() != 2 || !matrix.type().is_fixed() || matrix.rank() != 2 ||
      attributes.flag("transA", false))
    return false;

  std::vector<const Node*> way;
  const Node* source = graph.writer(rows);
  for (; source != nullptr && graph.uses().count(source->outputs[0]) == 1 &&
         (treats_all_alike(source) || has_trait(*source, Trait::reshapes));
       source = graph.writer(source->inputs[0]))
    way.push_back(source);
  if (source == nullptr || source->op != "Transpose" || !source->inputs[0].has_shape()) return false;
  const Value& image = source->inputs[0];
  const Ints order = AttributeReader(source->attributes).integers("perm");
  const Shape sample = replaced(image.shape(), 0, 1);
  if (order[0] != 0 || !is_fixed(sample) || nncv::product(sample) != rows.dim(1) || rows.dim(1) == 0) return false;

  const Ints stored_places =
      strided_positions(picked(to_extents(sample), order), picked(strides_of(to_extents(sample)), order));
  const Ints positions = inverse_of(stored_places);
  const Value weight = reordered_along(op, graph, matrix, attributes.flag("transB", false) ? 1 : 0, positions);
  if (!weight) return false;
  Value x = op.flatten(op.translated(image), 1);
  for (const Node* step : way | std::views::reverse)
    if (treats_all_alike(step))
      x = op.emit(step->op, replaced(mapped(step->inputs, std::bind_front(&Lowering::translated, &op)), 0, x),
                  step->attributes);
  op.become(product.op, concat({x, weight}, drop(op.inputs(), 2)));
  return true;
}

}  // namespace nncv::simplifying
