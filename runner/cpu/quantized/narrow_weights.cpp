// Floats times weights that are stored in few bits, and stay so.
#include "reference/reference.h"
#include "runner/cpu/kernels/product.h"
#include "runner/cpu/onednn/block_product.h"
#include "runner/cpu/quantized/stored_weight.h"
#include "runner/cpu/vector/narrow_product.h"

namespace nncv::cpu {
namespace {

Tensor evaluated(const Uses& uses, const Value& value) {
  if (value.is_weight()) return value.known()->transient();
  const Node& node = *uses.writer(value);
  return reference::evaluate(
             node, mapped(node.inputs, [&](const Value& input) { return input ? evaluated(uses, input) : Datum(); }))[0]
      .tensor();
}

/// A weight is widened only for a reader that cannot take it as it is, and then once for all plans.
bool defer_widening(Compiler& compiler, const Node& node) {
  const Value& wide = node.outputs[0];
  const auto weight = StoredWeight::behind(compiler, wide);
  if (!weight) return false;
  compiler.defer(wide, [&compiler, wide, weight = *weight] {
    Ints recipe = concat({other_type, std::to_underlying(wide.dtype()), weight.block},
                         concat(weight.layout.strides, weight.table.strides));
    for (const auto& table : {weight.scales, weight.zeros})
      recipe.push_back(table ? static_cast<int64_t>(std::hash<std::string_view>()(table->bytes())) : 0);
    const auto fill = [&](char* elements) { std::ranges::copy(evaluated(compiler.uses(), wide).bytes(), elements); };
    Program& program = compiler.program();
    compiler.bind(
        wide, program.hold(program.weights().provide({weight.numbers, recipe, wide.dtype(), wide.extents()}, fill)));
  });
  return true;
}

vector::Narrow narrow_type(DType dtype) {
  if (is_float(dtype)) return dtype == DType::float16 ? vector::Narrow::float16 : vector::Narrow::bfloat16;
  return bits_of(dtype) > 4 ? vector::Narrow::int8 : vector::Narrow::int4;
}

class NarrowMatrix {
 public:
  /// How many of a column's numbers share a scale, or 0 if the kernels cannot follow that.
  static int64_t block_of(const StoredWeight& weight) {
    const int64_t depth = weight.layout.extents[0],
                  in_word = vector::numbers_in_word(narrow_type(weight.numbers.dtype()));
    const int64_t block = weight.table.strides[0] == 0 ? depth : weight.block;
    return depth % in_word == 0 && block % in_word == 0 && (weight.block == 1 || weight.block_axis == 0) ? block : 0;
  }

  NarrowMatrix(Compiler& compiler, const StoredWeight& weight)
      : type_(narrow_type(weight.numbers.dtype())),
        depth_(weight.layout.extents[0]),
        block_(block_of(weight)),
        words_(weight.in_words(compiler, strided_positions({depth_}, {weight.layout.strides[0]}),
                               32 / vector::numbers_in_word(type_), weight.layout.transposed({1}))) {
    if (!weight.scales) return;
    const Layout table{{units_in(depth_, block_), weight.layout.extents[1]}, weight.table.strides};
    scales_ = in_panels(compiler, *weight.scales, table, 0);
    const Tensor zeros = weight.zeros.value_or(Tensor(weight.numbers.dtype(), weight.scales->extents()));
    if (zeros.transient().bytes().find_first_not_of(static_cast<char>(weight.middle())) != std::string_view::npos)
      zeros_ = in_panels(compiler, zeros, table, weight.middle());
  }

  [[nodiscard]] vector::NarrowPanel panel(int64_t column, int64_t count) const {
    const auto part_of = [&](const std::optional<View>& table) {
      return table ? table->data() + (column * units_in(depth_, block_)) : nullptr;
    };
    return {type_,
            words_.data<int32_t>() + (column * depth_ / vector::numbers_in_word(type_)),
            part_of(scales_),
            part_of(zeros_),
            depth_,
            block_,
            count};
  }

  [[nodiscard]] Views views() const { return {words_, scales_.value_or(words_), zeros_.value_or(words_)}; }

 private:
  vector::Narrow type_;
  int64_t depth_, block_;
  View words_;
  std::optional<View> scales_, zeros_;
};

bool multiply_bfloat16(Compiler& compiler, const Node& node) {
  const Value& y = node.outputs[0];
  const Node* widening = compiler.uses().writer(node.inputs[0]);
  if (widening == nullptr || widening->op != "Cast" || widening->inputs[0].dtype() != DType::bfloat16) return false;
  const auto weight =
      node.inputs[1].rank() == 2 && y.rank() > 1 ? StoredWeight::behind(compiler, node.inputs[1]) : std::nullopt;
  if (!weight || weight->numbers.dtype() != DType::bfloat16) return false;
  const View x = compiler.view(widening->inputs[0]);
  const Layout& stored = weight->layout;
  const Ints depth = strided_positions({stored.extents[0]}, {stored.strides[0]}), order = row_major(y.rank());
  const auto blocks = x.strides.back() == 1
                          ? BlockProduct::of(compiler, x, y.rank() - 1, *weight, depth, stored.transposed({1}))
                          : std::nullopt;
  if (!blocks) return false;

  Epilogue epilogue(compiler, y, {order}, Epilogue::Ability::nothing);
  epilogue.allocate(compiler, order);
  compiler.add_step(blocks->engine(), concat(blocks->views(), epilogue.views()), [epilogue, blocks = *blocks] {
    blocks.run([&](const BlockProduct::Block& block) {
      const Target target = epilogue.target().at(block.rows.begin, block.columns.begin);
      for (int64_t row = 0; row < block.rows.size(); ++row)
        std::copy_n(static_cast<const float*>(block.sums) + (row * block.stride), block.columns.size(),
                    target.sink.at(row, 0).y);
      target.finish(block.rows.size(), block.columns.size());
    });
  });
  return true;
}

bool multiply_by_narrow(Compiler& compiler, const Node& node) {
  const Value& y = node.outputs[0];
  const auto weight =
      node.inputs[1].rank() == 2 && y.rank() > 1 ? StoredWeight::behind(compiler, node.inputs[1]) : std::nullopt;
  if (!weight || NarrowMatrix::block_of(*weight) == 0) return false;

  const NarrowMatrix matrix(compiler, *weight);
  const View a = compiler.in_rows(node.inputs[0], row_major(y.rank()));
  Epilogue epilogue(compiler, y, {row_major(y.rank())}, Epilogue::Ability::sink);
  epilogue.allocate(compiler, row_major(y.rank()));
  const vector::Panels panels(y.extents().back());
  const Product each(a, a.rank() - 1, panels.columns);

  // For more rows, a panel is widened into the cache.
  constexpr int64_t most_single_rows = 2;
  const int64_t widest = panels.width + vector::lane_count();
  const Views scratch = each.rows() > most_single_rows
                            ? compiler.program().allocate_scratch(each.most_parts(), {a.extents.back(), widest})
                            : Views();
  compiler.add_step("narrow product", concat(concat(epilogue.views(), matrix.views()), concat(scratch, {a})), [=] {
    each.for_each_piece([&](const Product::Piece& piece) {
      const vector::Rows<float> rows{a.data(), piece.starts};
      for (int64_t k = piece.columns.begin / panels.width; panels.start(k) < piece.columns.end; ++k) {
        const vector::NarrowPanel panel = matrix.panel(panels.start(k), panels.start(k + 1) - panels.start(k));
        const vector::Sink sink = epilogue.target().sink.at(piece.rows.begin, panels.start(k));
        if (scratch.empty()) {
          for (int64_t row = 0; row < rows.size(); ++row) vector::multiply_row(rows[row], panel, sink.at(row, 0));
        } else {
          vector::widen_panel(panel, scratch[piece.part].data());
          vector::multiply(rows, each.offsets(), scratch[piece.part].data(), panel.columns, sink);
        }
      }
      epilogue.target().at(piece.rows.begin, piece.columns.begin).finish(piece.rows.size(), piece.columns.size());
    });
  });
  return true;
}

}  // namespace

Kernels narrow_weights() {
  return {
      {"Cast", defer_widening, true}, {"DequantizeLinear", defer_widening, true}, {"MatMul", multiply_bfloat16},
      {"MatMul", multiply_by_narrow}, {"Transpose", defer_widening, true},
  };
}

}  // namespace nncv::cpu
