// Each kernel against the reference, on sizes that fill no vector, tile or block evenly.
#include "tests/runner/cpu/kernel_case.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

struct Sliding {
  explicit Sliding(int64_t rank, int64_t most_size) : kernel(several(rank, 1, rank < 3 ? 5 : 2)) {
    const Ints dilations = several(rank, 1, 2);
    const auto pad = [&](int64_t size) { return between(0, size - 1); };
    sizes = mapped(iota(0, rank),
                   [&](int64_t axis) { return ((kernel[axis] - 1) * dilations[axis]) + between(1, most_size); });
    attributes = {{"kernel_shape", kernel},
                  {"strides", several(rank, 1, 2)},
                  {"dilations", dilations},
                  {"pads", concat(mapped(kernel, pad), mapped(kernel, pad))}};
  }

  Ints kernel, sizes;
  Attributes attributes;
};

TEST(CpuKernels, Convolve) {
  EXPECT_TRUE(agrees(120, [](Case& test) -> Values {
    const Sliding window(between(1, 3), 7);
    const int64_t groups = between(1, 3), channels = between(1, 11), filters = between(1, 40 / groups);
    const Value x = test.turned_input(concat({between(1, 2), groups * channels}, window.sizes));
    const Value bias = either() ? test.parameter({groups * filters}) : Value();
    const bool transposed = between(0, 3) == 0;
    const Ints weight = transposed ? Ints{groups * channels, filters} : Ints{groups * filters, channels};
    return {test.followed(
        test.emit(transposed ? "ConvTranspose" : "Conv", {x, test.parameter(concat(weight, window.kernel)), bias},
                  concat(window.attributes, {{"group", groups}})),
        1)};
  }));
}

TEST(CpuKernels, ConvolveBackwardsInPieces) {
  EXPECT_TRUE(agrees(12, [](Case& test) -> Values {
    const Ints kernel = several(2, 2, 4);
    const Value x = test.turned_input({between(1, 3), 16, between(15, 24), 20});
    return {test.emit("ConvTranspose", {x, test.parameter(concat({16, 32}, kernel)), test.parameter({32})},
                      {{"strides", several(2, 2, 3)},
                       {"dilations", several(2, 1, 2)},
                       {"pads", several(4, 0, 1)},
                       {"output_padding", several(2, 0, 1)}})};
  }));
}

TEST(CpuKernels, ConvolveByWinograd) {
  EXPECT_TRUE(agrees(40, [](Case& test) -> Values {
    const int64_t channels = between(15, 37), filters = between(23, 50);
    const Value x = test.turned_input({between(1, 2), channels, between(4, 23), between(4, 33)});
    return {test.followed(test.emit("Conv", {x, constant(noise({filters, channels, 3, 3})), test.parameter({filters})},
                                    {{"pads", several(4, 0, 2)}}),
                          1)};
  }));
}

TEST(CpuKernels, ConvolveAndPoolEachChannel) {
  EXPECT_TRUE(agrees(150, [](Case& test) -> Values {
    const Sliding window(between(1, 3), 9);
    const int64_t channels = between(2, 70);
    const Value x = test.turned_input(concat({between(1, 2), channels}, window.sizes));
    const std::string op = one_of({"Conv", "MaxPool", "AveragePool"});
    if (op == "Conv")
      return {test.followed(test.emit(op, {x, test.parameter(concat({channels, 1}, window.kernel))},
                                      concat(window.attributes, {{"group", channels}})),
                            1)};
    Attributes attributes = concat(window.attributes, {{"ceil_mode", either()}});
    if (op == "AveragePool") attributes.emplace_back("count_include_pad", either());
    return {test.followed(test.emit(op, {x}, attributes), 1)};
  }));
}

TEST(CpuKernels, ConvolveInSmallGroups) {
  EXPECT_TRUE(agrees(60, [](Case& test) -> Values {
    const Sliding window(between(1, 2), 20);
    const int64_t size = int64_t{1} << between(1, 4), groups = between(2, 11);
    const Value x = test.turned_input(concat({between(1, 2), groups * size}, window.sizes));
    return {test.followed(
        test.emit("Conv",
                  {x, constant(noise(concat({groups * size, size}, window.kernel))), test.parameter({groups * size})},
                  concat(window.attributes, {{"group", groups}})),
        1)};
  }));
}

TEST(CpuKernels, ConvolveDepthwiseBetweenPointwiseOnLargeImages) {
  EXPECT_TRUE(agrees(12, [](Case& test) -> Values {
    const int64_t given = between(3, 9), wide = between(30, 50), size = between(3, 5);
    Value x = test.turned_input({between(1, 2), given, between(50, 70), between(50, 70)});
    if (between(0, 3) > 0) x = test.emit("Conv", {x, constant(noise({wide, given, 1, 1}))});
    const int64_t channels = x.dim(1).value();
    x = test.emit("Conv", {test.emit("HardSwish", {x}), constant(noise({channels, 1, size, size}))},
                  {{"group", channels}, {"pads", several(4, 0, 2)}, {"strides", several(2, 1, 2)}});
    if (between(0, 3) > 0) x = test.emit("Conv", {test.emit("Relu", {x}), constant(noise({given, channels, 1, 1}))});
    return {test.followed(x, 1)};
  }));
}

TEST(CpuKernels, Multiply) {
  EXPECT_TRUE(agrees(150, [](Case& test) -> Values {
    const int64_t rows = between(1, either() ? 13 : 230), depth = between(1, 70), columns = between(1, 110),
                  batch = between(1, 3);
    if (between(0, 7) == 0)
      return {test.emit("Einsum", {test.turned_input({rows, batch, depth}), test.parameter({columns, depth, batch})},
                        {{"equation", "qhd,kdh->" + one_of({"hqk", "kq", "qh"})}})};
    if (between(0, 3) == 0) {
      const Attributes attributes = {{"transA", 1}, {"transB", 1}, {"alpha", 0.5}, {"beta", 2.0}};
      return {test.followed(test.emit("Gemm",
                                      {test.input(noise({depth, rows})), test.parameter({columns, depth}),
                                       test.parameter({either() ? rows : 1, columns})},
                                      attributes),
                            1)};
    }
    const Value a = test.turned_input(last(Ints{2, either() ? batch : 1, rows, depth}, between(1, 4)));
    const Ints b = between(0, 5) == 0 ? Ints{depth} : last(Ints{batch, depth, columns}, between(2, 3));
    const Value y = test.matmul(a, either() ? test.parameter(b) : test.turned_input(b));
    return {y.rank() == 0 ? y : test.followed(y, y.rank() - 1)};
  }));
}

TEST(CpuKernels, Attend) {
  EXPECT_TRUE(agrees(40, [](Case& test) -> Values {
    const int64_t batch = between(1, 2), heads = between(1, 3), queries = between(1, 110), keys = between(1, 40),
                  size = between(1, 20);
    const Value q = test.turned_input({batch, heads, queries, size}), k = test.turned_input({batch, heads, size, keys}),
                v = test.turned_input({batch, either() ? heads : 1, keys, between(1, 20)}),
                mask = test.input(noise({batch, 1, either() ? queries : 1, keys}));
    Value scores = test.matmul(q, k);
    if (either()) scores = test.div(scores, 3.0);
    if (either()) scores = test.add(scores, mask);
    return {test.followed(test.matmul(test.emit("Softmax", {scores}), v), 3)};
  }));
}

TEST(CpuKernels, NormalizeAndReduce) {
  EXPECT_TRUE(agrees(200, [](Case& test) -> Values {
    const Value x =
        test.turned_input({between(1, 3), 2 * between(1, 20), between(1, 5), between(1, either() ? 9 : 150)});
    const int64_t axis = between(0, 3), channels = x.dim(1).value();
    const auto tables = [&](const Ints& extents) {
      return Values{x, test.parameter(extents), test.parameter(extents)};
    };
    const Attribute epsilon{"epsilon", 0.01};
    switch (between(0, 6)) {
      case 0: return {test.followed(test.emit(one_of({"Softmax", "LogSoftmax"}), {x}, {{"axis", axis}}), 1)};
      case 1:
        return {test.followed(
            test.emit("LayerNormalization", tables(drop(x.extents(), axis)), {{"axis", axis}, epsilon}), 1)};
      case 2:
        return {test.emit("RMSNormalization", first(tables(drop(x.extents(), axis)), 2), {{"axis", axis}, epsilon})};
      case 3: return {test.emit("InstanceNormalization", tables({channels}), {epsilon})};
      case 4: return {test.emit("GroupNormalization", tables({channels}), {{"num_groups", 2}, epsilon})};
      default:
        return {test.reduce(
            one_of({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceL2"}), x,
            iota(axis, between(axis + 1, 4)), either())};
    }
  }));
}

TEST(CpuKernels, MultiplyOutFactorsOfWhichSomeAloneWouldOverflow) {
  Reals factors = concat(Reals(20, 1e10), Reals(20, 1e-10));
  std::ranges::rotate(factors, factors.begin() + 3);
  const Model model = onnx_model("(float[40] x) => (y) { y = ReduceProd<keepdims = 0>(x) }");
  EXPECT_TRUE(is_close(run(model, {floats({40}, factors)})[0], floats({}, {1})));
  EXPECT_TRUE(is_close(run(model, {floats({40}, replaced(Reals(40, 255), 7, 0))})[0], floats({}, {0})));
}

TEST(CpuKernels, Recur) {
  EXPECT_TRUE(agrees(100, [](Case& test) {
    const std::string op = one_of({"RNN", "GRU", "LSTM"}), direction = one_of({"forward", "reverse", "bidirectional"});
    const int64_t steps = between(1, 5), batch = between(1, 7), features = between(1, 9), size = between(1, 19),
                  directions = direction == "bidirectional" ? 2 : 1,
                  width = size * std::map<std::string, int64_t>{{"RNN", 1}, {"GRU", 3}, {"LSTM", 4}}[op];
    const bool batch_first = either();
    const auto ordered = [&](int64_t outer, int64_t inner) {
      return batch_first ? Ints{batch, outer, inner} : Ints{outer, batch, inner};
    };
    const auto state = [&] { return either() ? test.turned_input(ordered(directions, size)) : Value(); };
    Values inputs = {test.turned_input(ordered(steps, features)),
                     test.parameter({directions, width, features}),
                     test.parameter({directions, width, size}),
                     either() ? test.parameter({directions, 2 * width}) : Value(),
                     {},
                     state()};
    Attributes attributes = {{"hidden_size", size}, {"direction", direction}, {"layout", batch_first}};
    if (op == "LSTM") inputs.push_back(state());
    if (op == "GRU") attributes.emplace_back("linear_before_reset", either());
    return test.emit_many(op == "LSTM" ? 3 : 2, op, inputs, attributes);
  }));
}

TEST(CpuKernels, ChainElementWiseOps) {
  EXPECT_TRUE(agrees(200, [](Case& test) -> Values {
    const Ints extents = {between(1, 4), between(1, 19), between(1, either() ? 9 : 700)};
    Values values = {test.turned_input(extents)};
    const auto earlier = [&] { return values[between(0, std::ssize(values) - 1)]; };
    for (int64_t count = between(1, 30); count > 0; --count) {
      const Value other =
          either() ? earlier() : test.parameter(mapped(extents, [](int64_t extent) { return either() ? extent : 1; }));
      values.push_back(either() ? test.emit(one_of({"Tanh", "Erf", "Sigmoid", "Softsign", "Sin", "Cos", "Softplus",
                                                    "Neg", "Gelu", "Mish", "Selu"}),
                                            {values.back()})
                                : test.binary(one_of({"Add", "Sub", "Max", "Min", "PRelu"}), values.back(), other));
    }
    return {values.back(), earlier()};
  }));
}

TEST(CpuKernels, CompareCastAndChoose) {
  EXPECT_TRUE(agrees(80, [](Case& test) -> Values {
    const int64_t rows = between(1, 5), columns = between(1, 40);
    const DType dtype = std::array{DType::float32, DType::int32, DType::int64}[between(0, 2)];
    const auto operand = [&] {
      const Ints extents = {either() ? rows : 1, either() ? columns : 1};
      return test.input(integers(extents, several(product(extents), -2, 2), dtype));
    };
    const Value a = operand(), b = operand(),
                less = test.binary(one_of({"Less", "LessOrEqual", "Greater", "GreaterOrEqual"}), a, b);
    const Value mask = test.binary(one_of({"And", "Or"}), less, test.emit("Not", {test.binary("Equal", a, operand())}));
    const Value wide = test.mul(test.cast(a, DType::int64), constant(Ints{either() ? 999 : (int64_t{1} << 60) + 1}));
    return {test.cast(mask, DType::float32), test.binary(one_of({"Div", "Mod"}), wide, constant(Ints{between(1, 9)})),
            test.cast(test.where(mask, test.binary(one_of({"Add", "Sub", "Mul"}), a, b), b), DType::float32)};
  }));
}

}  // namespace
}  // namespace nncv::test
