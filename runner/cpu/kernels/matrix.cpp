// MatMul, and attention: two of them around a softmax, whose scores never leave the cache.
#include "runner/cpu/kernels/product.h"
#include "runner/cpu/vector/rows.h"

namespace nncv::cpu {
namespace {

/// A MatMul's right operand and all that follows its sums. There is an item for each right matrix, so where only the
/// left operand has a batch, that joins the rows.
struct Multiplication {
  Multiplication(Compiler& compiler, const Node& node, int64_t axes)
      : item_axes(axes),
        extents(node.outputs[0].extents()),
        epilogue(compiler, node.outputs[0], {row_major(std::ssize(extents)), item_axes},
                 item_axes == 0 ? Epilogue::Ability::scaled_weights : Epilogue::Ability::sink),
        b(pack(compiler, right_operand(compiler.view(node.inputs[1])), item_axes, epilogue.scales())) {}

  /// An operand with a matrix for each item.
  [[nodiscard]] View for_items(const View& operand) const {
    return item_axes == 0 ? operand : operand.broadcast(concat(first(extents, item_axes), last(operand.extents, 2)));
  }

  [[nodiscard]] View right_operand(const View& stored) const {
    return item_axes == 0 ? stored.transposed(iota(stored.rank() - 2, stored.rank())) : for_items(stored);
  }

  /// One item's product, for a left operand that has them all.
  [[nodiscard]] Product product_with(const View& a) const {
    const View one = a.transposed(iota(item_axes, a.rank()));
    return {one, one.rank() - 1, extents.back()};
  }

  int64_t item_axes;
  Ints extents;
  Epilogue epilogue;
  Packed b;
};

/// The product that takes the softmax of these scores as its left operand, if its right one is at hand.
const Node* reader_of_softmax(const Compiler& compiler, const Value& scores) {
  const Node* softmax = compiler.only_reader(scores, "Softmax");
  if (softmax == nullptr || AttributeReader(softmax->attributes).integer("axis") != scores.rank() - 1) return nullptr;
  const Node* next = compiler.only_reader(softmax->outputs[0], "MatMul");
  if (next == nullptr || !compiler.is_ready(next->inputs[1]) || next->inputs[1].rank() < 2) return nullptr;
  const Value& y = next->outputs[0];
  const bool has_same_rows = first(y.extents(), y.rank() - 1) == first(scores.extents(), scores.rank() - 1);
  return has_same_rows && product(y.extents()) > 0 ? next : nullptr;
}

void add_attention(Compiler& compiler, const View& queries, const Multiplication& scoring, const Node& second) {
  compiler.absorb(*compiler.only_reader(scoring.epilogue.result()));
  compiler.absorb(second);
  Multiplication mixing(compiler, second, scoring.item_axes);
  // The heads end up as the queries' were, which as a rule makes the Transpose and Reshape that follow free.
  mixing.epilogue.allocate(compiler, queries.order());

  constexpr int64_t block_rows = 48;
  const Product scores = scoring.product_with(queries);
  const Ints starts = queries.offsets(iota(0, scoring.item_axes));
  const int64_t keys = scoring.extents.back(), blocks = units_in(scores.rows(), block_rows),
                count = std::ssize(starts) * blocks;
  const int64_t parts = std::min(count, threads_for(2 * std::ssize(starts) * scores.cost()));
  const Views scratch = compiler.program().allocate_scratch(parts, {block_rows, keys});
  const Product mixture(scratch[0], 1, mixing.extents.back());

  const Views operands = concat(scoring.epilogue.operands(), {queries, scoring.b.view, mixing.b.view});
  compiler.add_step("attention", concat(concat(operands, scratch), mixing.epilogue.views()), [=] {
    for_each_of(count, parts, [&](int64_t part, int64_t block) {
      float* weights = scratch[part].data();
      const int64_t item = block / blocks;
      const Share rows(scores.rows(), block % blocks, blocks);
      scores.run_rows(queries.data() + starts[item], scoring.b[item],
                      scoring.epilogue.target_in({weights, keys}, item, rows.begin), rows);
      for (float* row = weights; row < weights + (rows.size() * keys); row += keys)
        vector::softmax(row, keys, false, row);
      mixture.run_rows(weights, mixing.b[item], mixing.epilogue.target(item).at(rows.begin, 0), Share(0, rows.size()));
    });
  });
}

bool matmul(Compiler& compiler, const Node& node) {
  const Value &left = node.inputs[0], &right = node.inputs[1], &y = node.outputs[0];
  if (left.rank() < 2 || right.rank() < 2) return false;
  const View stored = compiler.view(left);
  const bool has_one_matrix =
      right.rank() == 2 || (right.is_weight() && all_equal(first(right.extents(), right.rank() - 2), 1));
  Multiplication multiplication(compiler, node, has_one_matrix ? 0 : y.rank() - 2);
  const View a = multiplication.for_items(reads_well(stored, stored.rank() - 1) ? stored : compiler.dense(left));
  if (const Node* second = reader_of_softmax(compiler, multiplication.epilogue.result());
      second != nullptr && !has_one_matrix) {
    add_attention(compiler, a, multiplication, *second);
    return true;
  }

  multiplication.epilogue.allocate(compiler, row_major(y.rank()));
  const Product each = multiplication.product_with(a);
  const Ints starts = a.offsets(iota(0, multiplication.item_axes));
  compiler.add_step("product", concat(multiplication.epilogue.views(), {a, multiplication.b.view}), [=] {
    for_each_item(std::ssize(starts), each, [&](int64_t item) {
      each.run(a.data() + starts[item], multiplication.b[item], multiplication.epilogue.target(item));
    });
  });
  return true;
}

}  // namespace

Kernels matrix() {
  return {
      {"MatMul", matmul},
  };
}

}  // namespace nncv::cpu
