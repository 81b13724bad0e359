// Ops that move elements to places which are known beforehand.
#include "converters/c/raise/layer.h"
#include "graph/build/emitter.h"
#include "graph/ops/slicing.h"
#include "reference/reference.h"
#include "reference/resize.h"

namespace nncv::c {
namespace {

void copy_from(Layer& layer, const View& from) {
  layer.copy(layer.output(), View::whole(layer.output()), layer.input(0), from);
}

// All inputs but the first must be constants.
Data parameters_of(const Layer& layer) {
  constexpr size_t most_inputs = 5;
  Data data(most_inputs);
  for (int64_t k = 1; k < std::ssize(layer.node().inputs); ++k)
    if (layer.input(k)) data[k] = layer.known(k);
  return data;
}

void slice(Layer& layer) {
  const Ints extents = layer.input(0).extents();
  const auto [strides, start] = ops::slice_view(extents, strides_of(extents), parameters_of(layer));
  copy_from(layer, {layer.output().extents(), strides, start});
}

void tile(Layer& layer) {
  const View x = View::whole(layer.input(0));
  View tiled;
  for (size_t axis = 0; axis < x.extents.size(); ++axis) {
    tiled.extents = concat(tiled.extents, {layer.output().extents()[axis] / x.extents[axis], x.extents[axis]});
    tiled.strides = concat(tiled.strides, {0, x.strides[axis]});
  }
  copy_from(layer, tiled);
}

void space_to_depth(Layer& layer) {
  const Ints x = layer.input(0).extents();
  const int64_t block = layer.integer("blocksize");
  const Ints blocks = {x[0], x[1], x[2] / block, block, x[3] / block, block};
  copy_from(layer, View{blocks, strides_of(blocks)}.along({0, 3, 5, 1, 2, 4}));
}

/// Visits the parts that lie one after another along an axis of a whole, each with its place there.
void for_each_part(const Value& whole, const Values& parts, int64_t axis,
                   const std::function<void(const Value&, const View&)>& visit) {
  View place = View::whole(whole);
  for (const Value& part : parts) {
    place.extents = part.extents();
    visit(part, place);
    place.start += place.extents[axis] * place.strides[axis];
  }
}

void concatenate(Layer& layer) {
  for_each_part(layer.output(), layer.node().inputs, layer.integer("axis"), [&](const Value& part, const View& place) {
    layer.copy(layer.output(), place, part, View::whole(part));
  });
}

void split(Layer& layer) {
  for_each_part(layer.input(0), layer.node().outputs, layer.integer("axis"), [&](const Value& part, const View& place) {
    layer.copy(part, View::whole(part), layer.input(0), place);
  });
}

Value table_of(const Ints& numbers) { return constant(Tensor::list(numbers).cast(DType::int32)); }

using Blends = std::vector<reference::Blend>;

void blend(Layer& layer, const Value& y, const Value& x, int64_t axis, const Blends& blends) {
  Ints rows, ends = {0};
  Reals weights;
  for (const reference::Blend& one : blends) {
    require(!one.indices.empty(), "Resize that extrapolates");
    std::ranges::copy(one.indices, std::back_inserter(rows));
    std::ranges::copy(one.weights, std::back_inserter(weights));
    ends.push_back(std::ssize(rows));
  }
  const Ints extents = x.extents();
  const Attributes settings = {{"blocks", product(first(extents, axis))},
                               {"size", extents[axis]},
                               {"count", blends.size()},
                               {"width", strides_of(extents)[axis]}};
  if (rows.size() == blends.size()) return layer.call("gather", {y}, {x, table_of(rows)}, settings);
  require(is_float(x.dtype()), "Resize that blends integers");
  layer.call("blend", {y},
             {x, constant(Tensor::of(x.dtype(), {std::ssize(weights)}, weights)), table_of(rows), table_of(ends)},
             settings);
}

/// Makes the output from the first input one axis at a time, passing over those that stay as they are.
void blend_axes(Layer& layer, const std::function<Blends(int64_t axis)>& blends_of) {
  Value x = layer.input(0);
  std::map<int64_t, Blends> changes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Blends blends = blends_of(axis);
    const auto stays = [](const reference::Blend& one, int64_t index) { return one.indices == Ints{index}; };
    if (!std::ranges::equal(blends, iota(0, x.extents()[axis]), stays)) changes[axis] = blends;
  }
  if (changes.empty()) layer.fill(layer.output(), x);
  for (const auto& [axis, blends] : changes) {
    const bool is_last = axis == changes.rbegin()->first;
    const Value y = is_last ? layer.output() : scratch(x.dtype(), replaced(x.extents(), axis, std::ssize(blends)));
    blend(layer, y, std::exchange(x, y), axis, blends);
  }
}

void resize(Layer& layer) {
  const Data parameters = parameters_of(layer);
  blend_axes(layer, [&](int64_t axis) { return reference::resize_blends(layer.node(), parameters, axis); });
}

// Padding an axis's indices shows where each element comes from.
Blends padded_indices(const Layer& layer, int64_t size, const Ints& pads) {
  const Tensor indices = Tensor::list(iota(0, size)), margins = Tensor::list(pads);
  const Node pad{
      std::string(core_dialect), "Pad", {constant(indices), constant(margins)}, {Value()}, {layer.at("mode")}};
  return mapped(reference::interpret(pad, {indices, margins})[0].tensor().integers(),
                [](int64_t index) { return reference::Blend{{index}, {1}}; });
}

void pad(Layer& layer) {
  require(!layer.input(3), "Pad of listed axes");
  const Value x = layer.input(0), y = layer.output();
  const Ints pads = layer.known(1).integers();
  if (layer.text("mode") != "constant")
    return blend_axes(layer, [&](int64_t axis) {
      return padded_indices(layer, x.extents()[axis], {pads[axis], pads[axis + x.rank()]});
    });

  // Negative pads crop.
  View from = View::whole(x), to = View::whole(y);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t cropped = std::max<int64_t>(-pads[axis], 0);
    from.extents[axis] =
        std::max<int64_t>(from.extents[axis] - cropped + std::min<int64_t>(pads[axis + x.rank()], 0), 0);
    from.start += cropped * from.strides[axis];
    to.start += (pads[axis] + cropped) * to.strides[axis];
  }
  to.extents = from.extents;
  layer.fill(y, layer.input(2) ? layer.input(2) : scalar(x.dtype(), 0));
  layer.copy(y, to, x, from);
}

}  // namespace

LayerRules layout() {
  return {
      {"Concat", concatenate},
      {"ConstantOfShape", [](Layer& layer) { layer.fill(layer.output(), constant(layer.tensor("value"))); }},
      {"Expand", [](Layer& layer) { layer.fill(layer.output(), layer.input(0)); }},
      {"Pad", pad},
      {"Resize", resize},
      {"Slice", slice},
      {"SpaceToDepth", space_to_depth},
      {"Split", split},
      {"Tile", tile},
      {"Transpose", [](Layer& layer) { copy_from(layer, View::whole(layer.input(0)).along(layer.integers("perm"))); }},
  };
}

}  // namespace nncv::c
