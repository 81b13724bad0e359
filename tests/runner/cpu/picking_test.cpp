// The kernels that move, pick and sample elements.
#include "tests/runner/cpu/kernel_case.h"

namespace nncv::test {
namespace {

/// Few different values, so that many are equal.
Tensor coarse_noise(const Ints& extents) {
  return floats(extents, mapped(noise(extents).reals(), [](double x) { return std::round(x * 20); }));
}

/// Stored or given, of either width, and at times evenly spaced.
Value indices(Case& test, const Ints& extents, int64_t size, DType dtype = DType::int64) {
  const int64_t count = product(extents);
  const Ints spaced = mapped(iota(0, count), [&](int64_t k) { return size - 1 - (k % size); });
  const Tensor values = integers(extents, either() ? spaced : several(count, -size, size - 1), dtype);
  return either() ? constant(values) : test.input(values);
}

TEST(CpuKernels, Rearrange) {
  EXPECT_TRUE(agrees(100, [](Case& test) -> Values {
    const Value x = test.turned_input({2, 8, 2 * between(1, 3), 2 * between(1, 9)});
    const Value rows = constant(integers({2, 2}, {0, between(-8, 7), 1, between(-8, 7)}));
    switch (between(0, 8)) {
      case 0: return {test.emit("ScatterND", {x, rows, test.turned_input(drop(replaced(x.extents(), 1, 2), 1))})};
      case 1: return {test.emit("GatherND", {x, rows})};
      case 2:
        return {test.emit("Gather",
                          {x, either() ? constant(several(5, -2, 1)) : test.input(integers({3}, several(3, -2, 1)))},
                          {{"axis", between(0, 3)}})};
      case 3:
        return {test.emit("Pad", {x, constant(concat(several(4, 0, 1), {0, between(-2, 1), 1, 1}))},
                          {{"mode", one_of({"constant", "reflect", "edge", "wrap"})}})};
      case 4: return {test.emit("Tile", {x, constant(several(4, 1, 2))})};
      case 5: return {test.emit("DepthToSpace", {x}, {{"blocksize", 2}, {"mode", one_of({"DCR", "CRD"})}})};
      case 6: return {test.emit("Trilu", {x, constant(integers({}, {between(-9, 20)}))}, {{"upper", either()}})};
      case 7:
        return {x, test.emit("OneHot",
                             {test.input(integers({2, 3}, several(6, -6, 6))), constant(Ints{5}), constant(noise({2}))},
                             {{"axis", between(0, 2)}})};
      default: return {test.emit("SpaceToDepth", {test.slice(x, 1, between(0, 1), 8, 2)}, {{"blocksize", 2}})};
    }
  }));
}

TEST(CpuKernels, GatherAndScatterAnyType) {
  EXPECT_TRUE(agrees(300, [](Case& test) -> Values {
    const DType dtype = std::array{DType::float32, DType::float32, DType::int64, DType::float16}[between(0, 3)];
    const Ints extents = {between(1, 4), between(1, 6), between(1, either() ? 5 : 900)};
    const auto operand = [&](const Ints& shape) { return test.cast(test.mul(test.turned_input(shape), 99.0), dtype); };
    const Value x = operand(extents);
    const int64_t axis = between(0, 2), size = extents[axis];
    const DType width = either() ? DType::int32 : DType::int64;
    const Ints elements = replaced(extents, axis, between(1, 7));
    const Attribute along{"axis", axis},
        reduction{"reduction", dtype == DType::float32 ? one_of({"none", "add", "mul", "max", "min"}) : "none"};
    const int64_t length = between(1, 2), least = std::ranges::min(extents);
    switch (between(0, 4)) {
      case 0: return {test.emit("Gather", {x, indices(test, several(between(0, 2), 1, 4), size, width)}, {along})};
      case 1: return {test.emit("GatherElements", {x, indices(test, elements, size, width)}, {along})};
      case 2:
        return {
            test.emit("GatherND", {x, indices(test, {extents[0], 3, length}, least)}, {{"batch_dims", between(0, 1)}})};
      case 3:
        return {test.emit("ScatterElements", {x, indices(test, elements, size, width), operand(elements)},
                          {along, reduction})};
      default:
        return {test.emit("ScatterND",
                          {x, indices(test, {2, 3, length}, least), operand(concat({2, 3}, drop(extents, length)))},
                          {reduction})};
    }
  }));
}

TEST(CpuKernels, TransposeInSquares) {
  EXPECT_TRUE(agrees(
      30, [](Case& test) -> Values { return {test.turned_input({between(1, 2), between(3, 50), between(3, 50)})}; }));
}

TEST(CpuKernels, RankAndAccumulate) {
  EXPECT_TRUE(agrees(200, [](Case& test) -> Values {
    const Value x = test.transpose(test.input(coarse_noise({between(1, 3), between(1, 90), between(1, 90)})),
                                   either() ? Ints{0, 1, 2} : Ints{2, 0, 1});
    const int64_t axis = between(0, 2);
    switch (between(0, 2)) {
      case 0: return {test.emit(one_of({"ArgMax", "ArgMin"}), {x}, {{"axis", axis}, {"keepdims", either()}})};
      case 1:
        return test.emit_many(2, "TopK", {x, constant(Ints{between(1, x.dim(axis).value())})},
                              {{"axis", axis}, {"largest", either()}});
      default:
        return {test.emit("CumSum", {either() ? x : test.cast(x, DType::int64), constant(integers({}, {axis}))},
                          {{"exclusive", either()}, {"reverse", either()}})};
    }
  }));
}

TEST(CpuKernels, Sample) {
  EXPECT_TRUE(agrees(200, [](Case& test) -> Values {
    const Value x = test.turned_input({2, between(1, 70), between(1, 9), between(1, 9)});
    const auto scaled = [&](const Ints& extents, double least, double factor) {
      return test.mul(test.input(noise(extents, least)), factor);
    };
    if (between(0, 2) == 0)
      return {test.emit("Resize", {x, {}, {}, constant(concat(first(x.extents(), 2), several(2, 1, 40)))},
                        {{"mode", one_of({"nearest", "linear", "cubic"})}})};
    if (either())
      return {test.emit("GridSample", {x, scaled({2, between(1, 9), between(1, 9), 2}, -1, 4)},
                        {{"mode", one_of({"linear", "nearest"})},
                         {"padding_mode", one_of({"zeros", "border", "reflection"})},
                         {"align_corners", either()}})};
    return {test.emit("RoiAlign", {x, scaled({3, 4}, -0.25, 11), test.input(integers({3}, several(3, 0, 1)))},
                      {{"output_height", between(1, 3)},
                       {"output_width", between(1, 3)},
                       {"sampling_ratio", between(0, 2)},
                       {"coordinate_transformation_mode", one_of({"half_pixel", "output_half_pixel"})}})};
  }));
}

TEST(CpuKernels, TransformSignals) {
  EXPECT_TRUE(agrees(100, [](Case& test) -> Values {
    const int64_t parts = between(1, 2), length = between(2, 60);
    const bool is_inverse = either(), is_halved = (parts == 1) != is_inverse && either();
    // The reference keeps a NaN out of some parts that a product with 0 brings it into.
    test.input(integers({}, {0}));
    if (!is_inverse && either()) {
      const Value window = either() ? test.parameter({length}) : Value();
      return {test.emit("STFT",
                        {test.turned_input({2, length + between(0, 99), parts}),
                         constant(integers({}, {between(1, 9)})), window, constant(integers({}, {length}))},
                        {{"onesided", is_halved}})};
    }
    const Value x = test.turned_input({between(2, 20), between(2, 60), parts});
    return {test.emit(
        "DFT", {x, either() ? constant(integers({}, {length})) : Value(), constant(integers({}, {between(0, 1)}))},
        {{"inverse", is_inverse}, {"onesided", is_halved}})};
  }));
}

TEST(CpuKernels, FollowTrees) {
  EXPECT_TRUE(agrees(60, [](Case& test) -> Values {
    const int64_t trees = between(1, 11), size = (2 * between(0, 9)) + 1, features = between(1, 4);
    const Ints all = iota(0, trees * size), nodes = mapped(all, [&](int64_t k) { return k % size; });
    const Ints owners = mapped(all, [&](int64_t k) { return k / size; });
    Ints leaves = all;
    std::erase_if(leaves, [&](int64_t k) { return nodes[k] < size / 2; });
    const auto children = [&](int64_t side) {
      return mapped(nodes, [&](int64_t k) { return k < size / 2 ? (2 * k) + side : 0; });
    };
    const Texts tests = mapped(nodes, [&](int64_t k) {
      return k < size / 2 ? "BRANCH_" + one_of({"LEQ", "LT", "GTE", "GT", "EQ", "NEQ"}) : "LEAF";
    });
    // Some lie between two floats.
    const Reals thresholds = mapped(all, [](int64_t) {
      return static_cast<double>(between(-2, 2)) * (1 + (1e-10 * static_cast<double>(between(-1, 1))));
    });
    const int64_t rows = between(1, 150);
    return {test.emit("TreeEnsembleRegressor",
                      {test.input(integers({rows, features}, several(rows * features, -2, 2), DType::float32))},
                      {{"n_targets", 2},
                       {"aggregate_function", one_of({"SUM", "AVERAGE"})},
                       {"base_values", Reals{1, 2}},
                       {"nodes_treeids", owners},
                       {"nodes_nodeids", nodes},
                       {"nodes_modes", tests},
                       {"nodes_featureids", several(trees * size, 0, features - 1)},
                       {"nodes_values_as_tensor", Tensor::of(DType::float64, {trees * size}, thresholds)},
                       {"nodes_missing_value_tracks_true", several(trees * size, 0, 1)},
                       {"nodes_truenodeids", children(1)},
                       {"nodes_falsenodeids", children(2)},
                       {"target_treeids", picked(owners, leaves)},
                       {"target_nodeids", picked(nodes, leaves)},
                       {"target_ids", several(std::ssize(leaves), 0, 1)},
                       {"target_weights", noise({std::ssize(leaves)}).reals()}})};
  }));
}

}  // namespace
}  // namespace nncv::test
