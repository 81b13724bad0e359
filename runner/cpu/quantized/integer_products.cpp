// The kernels multiply unsigned bytes with signed ones. What the zero points add to that is taken off afterwards.
#include "runner/cpu/kernels/convolution.h"
#include "runner/cpu/kernels/padding.h"
#include "runner/cpu/kernels/product.h"
#include "runner/cpu/onednn/block_product.h"
#include "runner/cpu/quantized/integer_layer.h"

namespace nncv::cpu {
namespace {

constexpr int64_t bytes_in_word = 4, sign_flip = 0x80;

using Table = std::vector<int32_t>;

Table padded_table(const Ints& numbers) { return listed<int32_t>(concat(numbers, Ints(vector::lane_count(), 0))); }

/// The input with its padding, and with 128 added if it is signed. It has no gaps along the last axis of the order.
View unsigned_input(Compiler& compiler, const IntegerLayer& layer, const Ints& pads, const Ints& order) {
  View x = all_equal(pads, 0) ? compiler.dense(layer.x, order)
                              : add_padded(compiler, compiler.view(layer.x), pads, layer.x_zero, order);
  if (x.dtype == DType::uint8) return x;
  View flipped = compiler.program().allocate(DType::uint8, x.extents, order);
  compiler.add_step("bytes", {x, flipped}, [=] {
    parallel_for(x.count() / 8 + 1, 1, [&](int64_t begin, int64_t end) {
      const uint8_t* from = x.data<uint8_t>();
      std::transform(from + (8 * begin), from + std::min(8 * end, x.count()), flipped.data<uint8_t>() + (8 * begin),
                     [](uint8_t byte) { return byte ^ sign_flip; });
    });
  });
  return flipped;
}

/// What each column's sum starts from. It follows the input's zero, which a model may work out as it runs.
class Offsets {
 public:
  /// `weights` has the sum of each column's weights, less their zeros.
  Offsets(const IntegerLayer& layer, const Ints& weights)
      : zero_(layer.x_zero),
        weights_(padded_table(weights)),
        bias_(listed<int32_t>(layer.integer_bias)),
        table_(weights_) {
    bias_.resize(weights_.size());
  }

  const int32_t* current() {
    const int32_t zero = byte_in(zero_) + (zero_.dtype == DType::int8 ? int32_t{sign_flip} : 0);
    if (std::exchange(known_zero_, zero) != zero)
      std::ranges::transform(bias_, weights_, table_.begin(),
                             [=](int32_t bias, int32_t sum) { return bias - (zero * sum); });
    return table_.data();
  }

 private:
  View zero_;
  Table weights_, bias_, table_;
  int32_t known_zero_ = -1;
};

void sum_exactly(vector::Rows<uint8_t> rows, vector::Offsets offsets, const int32_t* panels, int64_t columns,
                 int32_t* sums) {
  // Tables of zeros, as long as any that is asked for here.
  thread_local Table zeros;
  zeros.resize(std::max<size_t>(zeros.size(), columns + vector::lane_count()));
  const auto* unused = reinterpret_cast<const float*>(zeros.data());
  vector::multiply_bytes(rows, offsets, {panels}, columns,
                         {.kind = vector::SumSink::Kind::integers,
                          .offsets = zeros.data(),
                          .scales = unused,
                          .shifts = unused,
                          .y = reinterpret_cast<uint8_t*>(sums),
                          .stride = columns});
}

/// The weights of one group of columns.
struct Group {
  Group(Compiler& compiler, const IntegerLayer& layer, const Ints& depth, const Layout& columns) {
    panels = layer.weight.in_words(compiler, depth, 8, columns);
    const int64_t count = columns.extents[0];
    sums = compiler.program().laid_out(panels, {column_sums}, DType::int32, {count}, [&](char* elements) {
      const std::array<uint8_t, bytes_in_word> ones = {1, 1, 1, 1};
      sum_exactly({ones.data(), Ints{0}}, Ints(depth.size() / bytes_in_word, 0), panels.data<int32_t>(), count,
                  reinterpret_cast<int32_t*>(elements));
    });
    if (vector::byte_sums() != vector::ByteSums::in_pairs) return;
    const vector::Panels cut(count);
    const int64_t rows = std::ssize(depth) / bytes_in_word;
    row_orders =
        compiler.program().laid_out(panels, {row_order}, DType::int32, {cut.count, rows + 1}, [&](char* elements) {
          for (int64_t k = 0; k < cut.count; ++k)
            vector::order_rows(panels.data<int32_t>() + (cut.start(k) * rows), rows,
                               cut.start(k + 1) - cut.start(k) + (k + 1 < cut.count ? 0 : cut.padded - count),
                               reinterpret_cast<int32_t*>(elements) + (k * (rows + 1)));
        });
    panel_width = cut.width;
  }

  [[nodiscard]] vector::BytePanels from(int64_t column, int64_t rows) const {
    return {panels.data<int32_t>() + (column * rows),
            row_orders ? row_orders->data<int32_t>() + (column / panel_width * (rows + 1)) : nullptr};
  }

  View panels, sums;
  std::optional<View> row_orders;
  int64_t panel_width = 0;
};

bool add_with_onednn(Compiler& compiler, const IntegerLayer& layer, View words, int64_t row_axes, const Ints& depth,
                     const Ints& order) {
  words.extents.back() *= std::exchange(words.strides.back(), 1);
  const Layout columns = layer.weight.layout.transposed({layer.column_axis});
  const auto blocks = BlockProduct::of(compiler, words, row_axes, layer.weight, depth, columns);
  if (!blocks) return false;
  const WeightStore::Order summing{layer.weight.numbers, StoredWeight::recipe(column_sums, depth, columns),
                                   DType::int64, columns.extents};
  const Tensor sums = compiler.program().weights().provide(summing, [&](char* elements) {
    const Tensor matrix = layer.weight.as_matrix(depth, columns, layer.columns());
    for (const int8_t *row = matrix.data<int8_t>(), *end = row + matrix.count(); row != end; row += layer.columns())
      std::transform(row, row + layer.columns(), reinterpret_cast<int64_t*>(elements),
                     reinterpret_cast<int64_t*>(elements), std::plus());
  });
  const Outlet outlet = layer.outlet(order);
  const Views views = concat(concat(blocks->views(), outlet.views()), {layer.x_zero, compiler.program().hold(sums)});
  compiler.add_step(blocks->engine(), views,
                    [outlet, blocks = *blocks, offsets = Offsets(layer, sums.integers())] mutable {
                      blocks.run([&, starts = offsets.current()](const BlockProduct::Block& block) {
                        const auto& [rows, columns, sums, stride] = block;
                        vector::put_sums(static_cast<const int32_t*>(sums), stride, rows.size(), columns.size(),
                                         outlet.sink_at(rows.begin, columns.begin, starts));
                        outlet.finish(rows.begin, columns.begin, rows.size(), columns.size());
                      });
                    });
  return true;
}

/// `words` is the first group's input as [rows..., words...], and `depth` has a weight's offset for each of its bytes.
void add_products(Compiler& compiler, const IntegerLayer& layer, const View& words, int64_t row_axes, const Ints& depth,
                  int64_t group_count, int64_t group_stride, const Ints& order) {
  const int64_t width = layer.columns() / group_count, real_depth = layer.weight.numbers.count() / layer.columns();
  const Ints zeros = layer.weight_zeros();
  if (group_count == 1 && all_equal(zeros, 0) && add_with_onednn(compiler, layer, words, row_axes, depth, order))
    return;
  std::vector<Group> groups;
  Ints weight_sums;
  Views views = {words, layer.x_zero};
  for (int64_t k = 0; k < group_count; ++k) {
    const Group& group = groups.emplace_back(
        compiler, layer, depth, layer.weight.layout.transposed({layer.column_axis}).sliced(0, k * width, width));
    for (const int32_t sum : std::span(group.sums.data<int32_t>(), width))
      weight_sums.push_back(sum - (real_depth * zeros[weight_sums.size()]));
    views = concat(views, {group.panels, group.sums, group.row_orders.value_or(group.sums)});
  }

  // A column of ones gives the sums of the rows.
  Table ones(all_equal(zeros, 0) ? 0 : depth.size() / bytes_in_word * vector::lane_count());
  for (size_t k = 0; k < depth.size() && !ones.empty(); ++k)
    ones[k / bytes_in_word * vector::lane_count()] |= (depth[k] < 0 ? 0 : 1) << (k % bytes_in_word * 8);

  const Product each(words, row_axes, width);
  const Outlet outlet = layer.outlet(order);
  compiler.add_step("integer product", concat(views, outlet.views()),
                    [=, offsets = Offsets(layer, weight_sums), zeros = padded_table(zeros)] mutable {
                      const int32_t* starts = offsets.current();
                      for_each_item(group_count, each, [&](int64_t group) {
                        each.for_each_piece([&](const Product::Piece& piece) {
                          const vector::Rows<uint8_t> rows{words.data<uint8_t>() + (group * group_stride),
                                                           piece.starts};
                          const int64_t column = (group * width) + piece.columns.begin;
                          vector::SumSink sink = outlet.sink_at(piece.rows.begin, column, starts);
                          std::array<int32_t, Product::most_piece_rows> row_sums;
                          if (!ones.empty()) {
                            sum_exactly(rows, each.offsets(), ones.data(), 1, row_sums.data());
                            sink.weight_zeros = &zeros[column];
                            sink.row_sums = row_sums.data();
                          }
                          vector::multiply_bytes(rows, each.offsets(),
                                                 groups[group].from(piece.columns.begin, std::ssize(each.offsets())),
                                                 piece.columns.size(), sink);
                          outlet.finish(piece.rows.begin, column, rows.size(), piece.columns.size());
                        });
                      });
                    });
}

void add_by_channel(Compiler& compiler, const IntegerLayer& layer, const View& windows, int64_t row_axes,
                    const Ints& order) {
  const int64_t channels = layer.columns(), stride = rounded_up(channels, vector::lane_count());
  const Layout& layout = layer.weight.layout;
  const Ints numbers = layer.weight.numbers.integers(), zeros = layer.weight_zeros(),
             taps = strided_positions(drop(layout.extents, 1), drop(layout.strides, 1));
  Table weights(taps.size() * stride);
  Ints sums(channels);
  for (int64_t k = 0; k < std::ssize(taps) * channels; ++k) {
    const int64_t channel = k % channels, weight = numbers[(channel * layout.strides[0]) + taps[k / channels]] -
                                                   layer.weight.middle() - zeros[channel];
    weights[(k / channels * stride) + channel] = static_cast<int32_t>(weight);
    sums[channel] += weight;
  }

  const Product places(windows, row_axes, channels);
  const Outlet outlet = layer.outlet(order);
  compiler.add_step(
      "integer sliding", concat({windows, layer.x_zero}, outlet.views()), [=, offsets = Offsets(layer, sums)] mutable {
        const int32_t* starts = offsets.current();
        places.for_each_piece([&](const Product::Piece& piece) {
          const int64_t column = piece.columns.begin;
          vector::weigh_bytes({windows.data<uint8_t>() + column, piece.starts}, places.offsets(), &weights[column],
                              stride, piece.columns.size(), outlet.sink_at(piece.rows.begin, column, starts));
          outlet.finish(piece.rows.begin, column, piece.rows.size(), piece.columns.size());
        });
      });
}

/// Fills up each run of so many offsets to whole words.
Ints in_whole_words(const Ints& offsets, int64_t run) {
  Ints filled;
  for (const int64_t offset : offsets) {
    filled.push_back(offset);
    if (std::ssize(filled) % rounded_up(run, bytes_in_word) == run)
      filled.resize(rounded_up(std::ssize(filled), bytes_in_word), -1);
  }
  return filled;
}

bool multiply_integers(Compiler& compiler, const Node& node) {
  const auto layer = IntegerLayer::of(compiler, node);
  if (!layer) return false;
  const int64_t rank = layer->x.rank(), depth = layer->weight.layout.extents[0];
  View words = unsigned_input(compiler, *layer,
                              replaced(Ints(2 * rank, 0), (2 * rank) - 1, rounded_up(depth, bytes_in_word) - depth),
                              row_major(rank));
  words.extents.back() /= bytes_in_word;
  words.strides.back() = bytes_in_word;
  add_products(compiler, *layer, words, rank - 1,
               in_whole_words(strided_positions({depth}, {layer->weight.layout.strides[0]}), depth), 1, 0,
               row_major(rank));
  return true;
}

bool convolve_integers(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  const auto layer = std::ranges::min(window.pads) >= 0 ? IntegerLayer::of(compiler, node) : std::nullopt;
  if (!layer) return false;
  const Layout& stored = layer->weight.layout;
  const int64_t groups = attributes.integer("group"), channels = stored.extents[1], rank = layer->x.rank();
  const bool is_depthwise = groups > 1 && channels == 1 && layer->columns() == groups;

  // The pixels of a window's row are one run of bytes, which matters where they have three channels.
  const bool joins_pixels = groups == 1 && window.dilations.back() == 1;
  const int64_t run = channels * (joins_pixels ? window.kernel.back() : 1);
  Ints pads = concat(concat({0, 0}, window.pads_before()), concat({0, 0}, window.pads_after()));
  // A run's last word may reach past it, where its weights are 0.
  if (!is_depthwise && run % bytes_in_word != 0) pads.back() += units_in(bytes_in_word, groups * channels);

  const Ints order = channels_last(rank);
  View windows = windows_in(unsigned_input(compiler, *layer, pads, order), window, node.outputs[0].extents());
  if (is_depthwise) {
    add_by_channel(compiler, *layer, windows, rank - 1, order);
    return true;
  }
  if (joins_pixels) windows = windows.at(windows.rank() - 1, 0);
  windows.extents.push_back(units_in(run, bytes_in_word));
  windows.strides.push_back(bytes_in_word);
  const Ints axes = drop(order, 1),
             depth = strided_positions(picked(stored.extents, axes), picked(stored.strides, axes));
  add_products(compiler, *layer, windows, rank - 1, in_whole_words(depth, run), groups, channels, order);
  return true;
}

}  // namespace

Kernels integer_products() {
  return {
      {"Conv", convolve_integers},
      {"ConvInteger", convolve_integers, true},
      {"QLinearConv", convolve_integers, true},
      {"MatMul", multiply_integers},
      {"MatMulInteger", multiply_integers, true},
      {"QLinearMatMul", multiply_integers, true},
  };
}

}  // namespace nncv::cpu
