// Ops that change the size of an image.
#include <cmath>

#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

std::string pixel_mapping(const Lowering& op) {
  const bool at_corners = op.flag("align_corners", false), at_middles = op.flag("half_pixel_centers", false);
  if (at_corners && at_middles) fail(code::unsupported, "align_corners with half_pixel_centers is not supported");
  return at_corners ? "align_corners" : (at_middles ? "half_pixel" : "asymmetric");
}

Value resized(Lowering& op, const Value& planes, const Attributes& attributes) {
  return op.emit(
      "Resize",
      {planes,
       {},
       {},
       list_of(op, concat(entries_of(op, op.sizes(first(planes.shape(), 2))), entries_of(op, index_list(op, 1))))},
      attributes);
}

void resize_bilinear(Lowering& op) {
  ignore_quantization(op);
  const Value x = dequantized(op, op.transpose(ranked(op, 0, 4), to_planes(4)), output_quantization(op));
  give(op, resized(op, x, {{"mode", "linear"}, {"coordinate_transformation_mode", pixel_mapping(op)}}), from_planes(4));
}

// In float32, as LiteRT computes them, which decides the ties.
Ints nearest_sources(int64_t from, int64_t to, const std::string& mapping) {
  const int64_t less = mapping == "align_corners" && to > 1 ? 1 : 0;
  const float scale = static_cast<float>(from - less) / static_cast<float>(to - less),
              shift = mapping == "half_pixel" ? 0.5 : 0;
  return mapped(iota(0, to), [&](int64_t k) {
    const float place = (static_cast<float>(k) + shift) * scale;
    return std::min<int64_t>(std::lround(mapping == "align_corners" ? place : std::floor(place)), from - 1);
  });
}

Value resize_nearest(Lowering& op) {
  constexpr int64_t longest_listed = 1 << 16;
  const std::string mapping = pixel_mapping(op);
  Value x = op.transpose(ranked(op, 0, 4), to_planes(4));
  const Ints sizes =
      op.input(1).known() != nullptr && is_fixed(drop(x.shape(), 2)) ? known(op, 1, 2).integers() : Ints{0};
  if (std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > longest_listed)
    return op.transpose(resized(op, x,
                                {{"coordinate_transformation_mode", mapping},
                                 {"nearest_mode", mapping == "asymmetric" ? "floor" : "round_prefer_ceil"}}),
                        from_planes(4));

  const auto sources =
      mapped(Ints{0, 1}, [&](int64_t axis) { return nearest_sources(x.dim(axis + 2).value(), sizes[axis], mapping); });
  const auto repeats_evenly = [&](int64_t axis) {
    const int64_t from = x.dim(axis + 2).value();
    return from > 0 && sizes[axis] % from == 0 &&
           sources[axis] == mapped(iota(0, sizes[axis]), [&](int64_t k) { return k * from / sizes[axis]; });
  };
  if (repeats_evenly(0) && repeats_evenly(1))
    x = resized(op, x, {});
  else
    x = op.gather(op.gather(x, constant(sources[0]), 2), constant(sources[1]), 3);
  return op.transpose(x, from_planes(4));
}

Rule in_blocks(std::string_view core_op) {
  return moving([=](Lowering& op) {
    const Value planes = op.transpose(ranked(op, 0, 4), to_planes(4));
    return op.transpose(op.emit(core_op, {planes}, {{"blocksize", op.integer("block_size", 0)}}), from_planes(4));
  });
}

/// The sides of a block, and for each an amount before and one after.
struct Blocking {
  explicit Blocking(Lowering& op) : sides(known(op, 1).integers()), count(std::ssize(sides)) {
    ranked(op, 0, count + 2);
    const Values amounts = entries_of(op, index_list(op, 2));
    if (std::ssize(amounts) != 2 * count || count == 0 || std::ranges::min(sides) < 1)
      fail(code::bad_value, "blocks of {} have {} margins", sides, amounts.size());
    for (int64_t k = 0; k < 2 * count; ++k) (k % 2 == 0 ? before : after).push_back(amounts[k]);
  }

  Ints sides;
  int64_t count;
  Values before, after;
};

Value space_to_batch(Lowering& op) {
  const Blocking block(op);
  const Value none = constant(Ints{0}),
              pads =
                  list_of(op, concat(concat(concat({none}, block.before), {none, none}), concat(block.after, {none})));
  const Value x =
      op.emit("Pad", {op.input(0), pads,
                      scalar(op.input(0).dtype(),
                             static_cast<double>(output_quantization(op).value_or(Quantization{{1}, {0}}).zeros[0]))});
  Shape parted = {x.dim(0)}, result = {x.dim(0) * product(block.sides)};
  Ints inner, outer = {0};
  for (int64_t axis = 0; axis < block.count; ++axis) {
    parted = concat(parted, {result.emplace_back(floor_div(x.dim(axis + 1), block.sides[axis])), block.sides[axis]});
    outer.push_back((2 * axis) + 1);
    inner.push_back((2 * axis) + 2);
  }
  const Value blocks = op.reshape(x, concat(parted, {x.dim(-1)}));
  return op.reshape(op.transpose(blocks, concat(concat(inner, outer), {blocks.rank() - 1})),
                    concat(result, {x.dim(-1)}));
}

Value batch_to_space(Lowering& op) {
  const Blocking block(op);
  const Value x = op.input(0);
  Shape result = {floor_div(x.dim(0), product(block.sides))};
  const Value blocks = op.reshape(x, concat(to_shape(block.sides), replaced(x.shape(), 0, result[0])));
  Ints order = {block.count};
  Values ends;
  for (int64_t axis = 0; axis < block.count; ++axis) {
    order = concat(order, {block.count + 1 + axis, axis});
    ends.push_back(op.sub(op.sizes({result.emplace_back(x.dim(axis + 1) * block.sides[axis])}), block.after[axis]));
  }
  const Value whole = op.reshape(op.transpose(blocks, concat(order, {blocks.rank() - 1})), concat(result, {x.dim(-1)}));
  return op.emit("Slice", {whole, list_of(op, block.before), list_of(op, ends), constant(iota(1, block.count + 1))});
}

}  // namespace

Rules resampling() {
  return {
      {"BATCH_TO_SPACE_ND", moving(batch_to_space)}, {"DEPTH_TO_SPACE", in_blocks("DepthToSpace")},
      {"RESIZE_BILINEAR", resize_bilinear},          {"RESIZE_NEAREST_NEIGHBOR", moving(resize_nearest)},
      {"SPACE_TO_BATCH_ND", moving(space_to_batch)}, {"SPACE_TO_DEPTH", in_blocks("SpaceToDepth")},
  };
}

}  // namespace nncv::tflite
