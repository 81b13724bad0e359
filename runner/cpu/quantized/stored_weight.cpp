#include "runner/cpu/quantized/stored_weight.h"

#include "graph/tensors/unaligned.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/product.h"

namespace nncv::cpu {
namespace {

bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

Layout table_along(const Tensor& table, const Ints& extents, int64_t axis) {
  const Ints strides(extents.size(), 0);
  return {extents, table.count() == 1 ? strides : replaced(strides, axis, 1)};
}

std::optional<StoredWeight> dequantized_by(const Node& node) {
  const AttributeReader attributes(node.attributes);
  if (!std::ranges::all_of(node.reads(), &Value::is_weight)) return std::nullopt;
  const int64_t axis = attributes.integer("axis"), block = attributes.integer("block_size");
  auto weight = StoredWeight::of_integers(node.inputs[0], {}, 0);
  if (!weight) return std::nullopt;

  const Tensor& scales = weight->scales.emplace(*node.inputs[1].known());
  if (node.input(2)) weight->zeros = *node.inputs[2].known();
  weight->table = block == 0 ? table_along(scales, weight->layout.extents, axis)
                             : Layout{scales.extents(), strides_of(scales.extents())};
  if (block > 0) std::tie(weight->block_axis, weight->block) = std::pair(axis, block);
  return weight;
}

/// Calls `fill(panel, first_column, columns, width)` for each panel of a matrix of words with so many rows.
void for_each_panel(char* elements, int64_t rows, const vector::Panels& panels, const auto& fill) {
  parallel_for(panels.count, 8 * rows * panels.width, [&](int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; ++k) {
      const int64_t column = panels.start(k), count = panels.start(k + 1) - column;
      fill(reinterpret_cast<uint32_t*>(elements) + (column * rows), column, count,
           rounded_up(count, vector::lane_count()));
    }
  });
}

template <class T>
void pack_words(const Tensor& numbers, int64_t middle, const Ints& offsets, int64_t bits, const Layout& columns,
                char* elements) {
  const char* stored = &numbers.data<Unaligned>()->byte;
  const int64_t in_word = 32 / bits, stride = columns.strides[0];
  const auto less = static_cast<uint32_t>(middle), mask = (1U << bits) - 1;
  for_each_panel(elements, std::ssize(offsets) / in_word, vector::Panels(columns.extents[0]),
                 [&](uint32_t* panel, int64_t first, int64_t count, int64_t width) {
                   for (int64_t k = 0; k < std::ssize(offsets); ++k) {
                     if (offsets[k] < 0) continue;
                     const char* __restrict from =
                         stored + ((columns.start + (first * stride) + offsets[k]) * sizeof(T));
                     uint32_t* __restrict words = panel + (k / in_word * width);
                     const auto shift = static_cast<uint32_t>(k % in_word * bits);
                     const auto add = [&](auto step) {
                       for (int64_t column = 0; column < count; ++column) {
                         T number = 0;
                         std::memcpy(&number, from + (column * step * sizeof number), sizeof number);
                         words[column] |= ((number - less) & mask) << shift;
                       }
                     };
                     stride == 1 ? add(std::integral_constant<int64_t, 1>()) : add(stride);
                   }
                 });
}

}  // namespace

std::optional<StoredWeight> StoredWeight::of_integers(const Value& weight, const Value& zeros, int64_t axis) {
  if (!weight.is_weight() || !is_integer(weight.dtype()) || bits_of(weight.dtype()) > 8 ||
      (zeros && (!zeros.is_weight() || zeros.rank() > 1)))
    return std::nullopt;
  const Ints extents = weight.extents();
  StoredWeight stored{*weight.known(), {extents, strides_of(extents)}};
  if (zeros) stored.zeros = *zeros.known();
  stored.table = table_along(stored.zeros.value_or(Tensor::list({0})), extents, axis);
  return stored;
}

std::optional<StoredWeight> StoredWeight::behind(const Compiler& compiler, const Value& value) {
  if (value.is_weight() && is_half(value.dtype())) {
    const Ints extents = value.extents();
    return StoredWeight{*value.known(), {extents, strides_of(extents)}, {}, {}, {extents, Ints(extents.size(), 0)}};
  }
  const Node* node = compiler.uses().writer(value);
  if (node == nullptr) return std::nullopt;
  if (node->op == "DequantizeLinear") return dequantized_by(*node);
  if (node->op == "Cast" && value.dtype() == DType::float32 && is_half(node->inputs[0].dtype()))
    return behind(compiler, node->inputs[0]);

  auto weight = node->op == "Transpose" ? behind(compiler, node->inputs[0]) : std::nullopt;
  if (!weight) return std::nullopt;
  const Ints order = AttributeReader(node->attributes).integers("perm");
  weight->layout = weight->layout.transposed(order);
  weight->table = weight->table.transposed(order);
  weight->block_axis = std::ranges::find(order, weight->block_axis) - order.begin();
  return weight;
}

int64_t StoredWeight::middle() const {
  return kind_of(numbers.dtype()) == Kind::unsigned_integer ? int64_t{1} << (bits_of(numbers.dtype()) - 1) : 0;
}

View StoredWeight::in_words(Compiler& compiler, const Ints& offsets, int64_t bits, const Layout& columns) const {
  const vector::Panels panels(columns.extents[0]);
  const WeightStore::Order order{numbers,
                                 concat(recipe(Recipe::words, offsets, columns), {bits, panels.width}),
                                 DType::int32,
                                 {std::ssize(offsets) * bits / 32 * panels.padded}};
  return compiler.program().hold(compiler.program().weights().provide(order, [&](char* elements) {
    (bits == 16 ? pack_words<uint16_t> : pack_words<uint8_t>)(numbers.transient(), middle(), offsets, bits, columns,
                                                              elements);
  }));
}

Tensor StoredWeight::as_matrix(const Ints& offsets, const Layout& columns, int64_t width) const {
  const bool is_float = is_half(numbers.dtype());
  const Tensor stored = numbers.transient();
  Tensor matrix(is_float ? numbers.dtype() : DType::int8, {std::ssize(offsets), width});
  const auto fill = [&]<class T>(T less) {
    const T* from = stored.data<T>() + columns.start;
    T* to = matrix.mutable_data<T>();
    for (int64_t k = 0; k < std::ssize(offsets); ++k)
      for (int64_t column = 0; offsets[k] >= 0 && column < columns.extents[0]; ++column)
        to[(k * width) + column] = from[offsets[k] + (column * columns.strides[0])] - less;
  };
  is_float ? fill(uint16_t{0}) : fill(static_cast<uint8_t>(middle()));
  return matrix;
}

Ints StoredWeight::recipe(Recipe kind, const Ints& offsets, const Layout& columns) {
  const auto digest = static_cast<int64_t>(std::hash<std::string_view>()(Tensor::list(offsets).bytes()));
  return {kind, columns.start, columns.strides[0], columns.extents[0], digest};
}

View in_panels(Compiler& compiler, const Tensor& table, const Layout& layout, int64_t less) {
  const int64_t rows = layout.extents[0];
  const vector::Panels panels(layout.extents[1]);
  const WeightStore::Order order{table,
                                 concat(concat({Recipe::words, 32, less}, layout.extents), layout.strides),
                                 DType::float32,
                                 {rows * panels.padded}};
  return compiler.program().hold(compiler.program().weights().provide(order, [&](char* elements) {
    const std::vector<float> values = table.transient().values<float>();
    for_each_panel(elements, rows, panels, [&](uint32_t* panel, int64_t first, int64_t count, int64_t width) {
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t k = 0; k < count; ++k)
          panel[(row * width) + k] = std::bit_cast<uint32_t>(
              values[(row * layout.strides[0]) + ((first + k) * layout.strides[1])] - static_cast<float>(less));
    });
  }));
}

}  // namespace nncv::cpu
