// Ops that combine the elements along some axes: reductions, softmax and the normalizations.
#include <bit>

#include "graph/build/emitter.h"
#include "graph/ops/properties.h"
#include "runner/cuda/chains.h"

namespace nncv::cuda {
namespace {

/// A tensor with the other axes first, and these joined into a last one.
View as_rows(Compiler& compiler, const View& x, const Ints& axes) {
  Ints others = row_major(x.rank());
  std::erase_if(others, [&](int64_t axis) { return std::ranges::contains(axes, axis); });
  const Ints extents = concat(picked(x.extents, others), {product(picked(x.extents, axes))});
  return reshaped(compiler, x.transposed(concat(others, axes)), extents);
}

View starts_of(const View& rows) { return rows.at(rows.rank() - 1, 0); }

/// Teams are as small as they can be while there are enough threads to fill a GPU, and a warp reads one stretch of
/// memory: of one row, or where rows lie across memory, of neighbouring rows.
Rows teams_for(const Grid& grid, uint32_t length, bool lies_across) {
  constexpr uint32_t warp = 32, enough_threads = 1 << 17;
  const uint32_t neighbours = lies_across ? std::min(warp, std::bit_ceil(grid.count)) : 1;
  const uint32_t wanted =
      std::clamp(std::bit_ceil(enough_threads / grid.count), warp / neighbours, largest_block_size / neighbours);
  const uint32_t team_size = std::min(wanted, std::bit_ceil((length + pack_size - 1) / pack_size));
  const uint32_t block_size = std::max(usual_block_size, team_size * neighbours);
  return {grid, static_cast<int32_t>(length), block_size, team_size, lies_across ? block_size / team_size : 1};
}

/// The views come from `as_rows`. The first is the input, and a result for each row counts as a row of one.
void launch_rows(Compiler& compiler, std::string_view kernel, const Views& views,
                 std::function<Launch(const Rows&, const std::vector<Lines>&)> make) {
  const Sweep sweep(mapped(views, starts_of));
  const View& x = views[0];
  const bool lies_across = x.strides.back() != 1 && sweep.strides(x).along[0] == 1;
  const Rows rows = teams_for(sweep.grid(), x.extents.back(), lies_across);
  compiler.launch(kernel, views, [=, make = std::move(make)] {
    return make(rows, mapped(views, [&](const View& view) { return Lines(sweep.operand(view), view.strides.back()); }));
  });
}

/// The rows of a node's input, and room for a result for each. Sums are not narrowed, as they outgrow their terms.
Views rows_and_results(Compiler& compiler, const Node& node, const Ints& axes) {
  const View x = as_rows(compiler, compiler.view(node.inputs[0]), axes);
  const Value& result = node.outputs[0];
  const View y = compiler.program().allocate(result.dtype(), result.extents(), row_major(result.rank()));
  compiler.bind(result, y);
  return {x, *y.reshaped(replaced(x.extents, x.rank() - 1, 1))};
}

void launch_reduction(Compiler& compiler, Reduction::Mode mode, const View& x, const View& y, int64_t terms) {
  launch_rows(compiler, "reduce", {x, y}, [=](const Rows& rows, const auto& lines) {
    return Reduction{rows, mode, lines[0], lines[1], static_cast<float>(terms)};
  });
}

/// A row of results for the pieces of each row.
View reduce_pieces(Compiler& compiler, Reduction::Mode mode, const View& x, int64_t piece) {
  const int64_t along = x.rank() - 1, whole = x.extents[along] / piece, rest = x.extents[along] % piece;
  const Ints others = first(x.extents, along);
  const View y =
      compiler.program().allocate(DType::float32, concat(others, {whole + (rest > 0 ? 1 : 0)}), row_major(x.rank()));
  launch_reduction(compiler, mode, *x.sliced(along, 0, whole * piece).reshaped(concat(others, {whole, piece})),
                   *y.sliced(along, 0, whole).reshaped(concat(others, {whole, 1})), piece);
  if (rest > 0) launch_reduction(compiler, mode, x.sliced(along, whole * piece, rest), y.sliced(along, whole, 1), rest);
  return y;
}

// The order of a row's elements does not matter here, so the one in memory is taken. A team is at most one block, so a
// few long rows would leave the GPU idle: they are reduced piece by piece, and then the pieces' results.
template <Reduction::Mode mode, Reduction::Mode of_pieces = mode, Reduction::Mode of_results = mode>
void reduce(Compiler& compiler, const Node& node) {
  constexpr int64_t piece = 2048, least_pieces = 4, enough_rows = 1024;
  const Ints wanted = *reduced_axes(node);
  Ints axes = compiler.view(node.inputs[0]).order();
  std::erase_if(axes, [&](int64_t axis) { return !std::ranges::contains(wanted, axis); });
  const Views views = rows_and_results(compiler, node, axes);
  const View &x = views[0], &y = views[1];
  const int64_t length = x.extents.back();
  if (length < least_pieces * piece || y.count() >= enough_rows) return launch_reduction(compiler, mode, x, y, length);
  launch_reduction(compiler, of_results, reduce_pieces(compiler, of_pieces, x, piece), y, length);
}

void find_winner(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const float sign = node.op == "ArgMax" ? 1 : -1;
  const bool takes_last = attributes.flag("select_last_index");
  launch_rows(compiler, "reduce", rows_and_results(compiler, node, {attributes.integer("axis")}),
              [=](const Rows& rows, const auto& lines) { return Winner{rows, sign, takes_last, lines[0], lines[1]}; });
}

void softmax(Compiler& compiler, const Node& node) {
  const Ints axes = {AttributeReader(node.attributes).integer("axis")};
  const View x = compiler.view(node.inputs[0]), y = compiler.allocate(node.outputs[0], x.order(), x);
  const bool is_log = node.op == "LogSoftmax";
  launch_rows(compiler, "softmax", {as_rows(compiler, x, axes), as_rows(compiler, y, axes)},
              [=](const Rows& rows, const auto& lines) { return Softmax{rows, is_log, lines[0], lines[1]}; });
  compiler.bind(node.outputs[0], y);
}

/// Normalizes over the axes from `axis` on. `y` is row-major.
void normalize(Compiler& compiler, const Node& node, const View& x, const View& y, int64_t axis, const Value& scale,
               const Value& bias) {
  const auto spread = [&](const Value& operand, double absent) {
    return compiler.view(operand ? operand : scalar(DType::float32, absent)).broadcast(x.extents);
  };
  const Views views = mapped(Views{x, y, spread(scale, 1), spread(bias, 0)},
                             [&](const View& view) { return as_rows(compiler, view, iota(axis, x.rank())); });
  const auto epsilon = static_cast<float>(AttributeReader(node.attributes).real("epsilon"));
  const bool is_centred = node.op != "RMSNormalization";
  launch_rows(compiler, "normalize", views, [=](const Rows& rows, const auto& lines) {
    return Normalization{rows, is_centred, epsilon, lines[0], lines[1], lines[2], lines[3]};
  });
}

void normalize_layer(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]), y = compiler.allocate(node.outputs[0], row_major(x.rank()), x);
  normalize(compiler, node, x, y, AttributeReader(node.attributes).integer("axis"), node.inputs[1], node.input(2));
  compiler.bind(node.outputs[0], y);
}

// With a group for each channel, this is instance normalization.
void normalize_groups(Compiler& compiler, const Node& node) {
  const Value& result = node.outputs[0];
  const View x = compiler.view(node.inputs[0]), y = compiler.allocate(result, row_major(x.rank()), x);
  const int64_t groups = AttributeReader(node.attributes).integer("num_groups", x.extents[1]);
  const Ints grouped = {x.extents[0], groups, product(drop(x.extents, 1)) / groups};
  normalize(compiler, node, reshaped(compiler, x, grouped), *y.reshaped(grouped), 2, {}, {});

  const Tail tail = Tail::of(compiler, result,
                             {{Function::multiply, per_channel(compiler, node.inputs[1], result)},
                              {Function::add, per_channel(compiler, node.inputs[2], result)}});
  launch_map(compiler, y, y, tail.links);
  tail.settle(compiler, y);
}

bool reduces_floats(const Node& node) { return is_float(node.inputs[0].dtype()) && has_constant_operands(node); }
bool gives_no_statistics(const Node& node) { return node.outputs.size() == 1; }

}  // namespace

OpRules rows() {
  using enum Reduction::Mode;
  return {
      {"ArgMax", find_winner, reduces_floats},
      {"ArgMin", find_winner, reduces_floats},
      {"GlobalAveragePool", reduce<mean, sum>, reduces_floats},
      {"GlobalMaxPool", reduce<maximum>, reduces_floats},
      {"GroupNormalization", normalize_groups, gives_floats},
      {"InstanceNormalization", normalize_groups, gives_floats},
      {"LayerNormalization", normalize_layer, gives_no_statistics},
      {"LogSoftmax", softmax, gives_floats},
      {"ReduceL1", reduce<l1, l1, sum>, reduces_floats},
      {"ReduceL2", reduce<l2>, reduces_floats},
      {"ReduceLogSum", reduce<log_sum, sum>, reduces_floats},
      {"ReduceLogSumExp", reduce<log_sum_exp>, reduces_floats},
      {"ReduceMax", reduce<maximum>, reduces_floats},
      {"ReduceMean", reduce<mean, sum>, reduces_floats},
      {"ReduceMin", reduce<minimum>, reduces_floats},
      {"ReduceProd", reduce<Reduction::Mode::product>, reduces_floats},
      {"ReduceSum", reduce<sum>, reduces_floats},
      {"ReduceSumSquare", reduce<sum_of_squares, sum_of_squares, sum>, reduces_floats},
      {"RMSNormalization", normalize_layer, gives_no_statistics},
      {"Softmax", softmax, gives_floats},
  };
}

}  // namespace nncv::cuda
