// Ops that move elements to where a tensor of indices says.
#include "converters/c/raise/layer.h"

namespace nncv::c {
namespace {

/// Rows of the first input, seen as a matrix of this width.
struct Rows {
  Value positions;
  int64_t width;
};

Value locate(Layer& layer, const View& origins, const View& axes) {
  constexpr size_t most_axes = 8;
  require(!axes.extents.empty() && axes.extents.size() <= most_axes,
          fmt::format("tuples of {} indices", axes.extents.size()));
  Value positions = scratch(DType::int32, origins.extents);
  layer.call("locate", {positions}, {layer.input(1)},
             {{"count", count_of(positions)},
              {"origins", origins.text()},
              {"rank", axes.extents.size()},
              {"size", axes.extents},
              {"step", axes.strides}});
  return positions;
}

Rows rows_of_elements(Layer& layer) {
  const View x = View::whole(layer.input(0));
  const int64_t axis = layer.integer("axis");
  return {locate(layer, {layer.input(1).extents(), replaced(x.strides, axis, 0)}, x.along({axis})), 1};
}

Rows rows_of_tuples(Layer& layer) {
  const Ints extents = layer.input(0).extents(), indices = layer.input(1).extents();
  const int64_t batch_axes = layer.integer("batch_dims", 0), indexed_axes = batch_axes + indices.back();
  const View rows{first(extents, indexed_axes), strides_of(first(extents, indexed_axes))};
  View origins{first(indices, std::ssize(indices) - 1), first(rows.strides, batch_axes)};
  origins.strides.resize(origins.extents.size());
  return {locate(layer, origins, rows.along(iota(batch_axes, indexed_axes))), product(drop(extents, indexed_axes))};
}

void gather(Layer& layer) {
  const Ints extents = layer.input(0).extents();
  const int64_t axis = layer.integer("axis");
  layer.call("gather", {layer.output()}, layer.node().inputs,
             {{"blocks", product(first(extents, axis))},
              {"size", extents[axis]},
              {"count", count_of(layer.input(1))},
              {"width", strides_of(extents)[axis]}});
}

template <Rows (*rows_of)(Layer&)>
void gather_rows(Layer& layer) {
  const auto [positions, width] = rows_of(layer);
  layer.call(
      "gather", {layer.output()}, {layer.input(0), positions},
      {{"blocks", 1}, {"size", count_of(layer.input(0)) / width}, {"count", count_of(positions)}, {"width", width}});
}

template <Rows (*rows_of)(Layer&)>
void scatter_rows(Layer& layer) {
  const auto [positions, width] = rows_of(layer);
  const std::string reduction = layer.text("reduction");
  require(reduction == "none" || layer.output().dtype() != DType::boolean, "a scatter that combines booleans");
  layer.fill(layer.output(), layer.input(0));
  layer.apply("scatter", reduction == "none" ? "second" : reduction, {layer.output()}, {layer.input(2), positions},
              {{"count", count_of(positions)}, {"width", width}});
}

void one_hot(Layer& layer) {
  Value indices = layer.input(0);
  if (indices.dtype() != DType::int64)
    indices = layer.each(is_float(indices.dtype()) ? "truncate" : "cast", scratch(DType::int64, indices.extents()),
                         {indices});
  layer.call("one_hot", {layer.output()}, {layer.input(2), indices},
             lanes_along(layer.output(), layer.integer("axis")));
}

}  // namespace

LayerRules indexing() {
  return {
      {"Gather", gather},
      {"GatherElements", gather_rows<rows_of_elements>},
      {"GatherND", gather_rows<rows_of_tuples>},
      {"OneHot", one_hot},
      {"ScatterElements", scatter_rows<rows_of_elements>},
      {"ScatterND", scatter_rows<rows_of_tuples>},
  };
}

}  // namespace nncv::c
