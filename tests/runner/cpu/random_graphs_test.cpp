// Random small graphs: the CPU back end against the reference, and inferred shapes against the real ones.
#include "graph/walk.h"
#include "reference/reference.h"
#include "tests/runner/cpu/random_cases.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

/// Each step makes a new image, [N, C, H, W], from earlier ones.
class RandomGraph {
 public:
  RandomGraph() : channels_(between(1, 10)), sizes_{{"N", between(1, 3)}, {"H", between(1, 9)}, {"W", between(1, 20)}} {
    values_ = {builder_.add_input(
        "x", {DType::float32, Shape{Dim::symbol("N"), channels_, Dim::symbol("H"), Dim::symbol("W")}})};
    for (int64_t steps = between(1, 9); steps > 0; --steps) {
      const Value x = between(0, 3) > 0 ? values_.back() : values_[between(0, std::ssize(values_) - 1)];
      if (const Value y = step(x); std::ranges::all_of(real_extents(y), [](int64_t extent) { return extent > 0; }))
        values_.push_back(y);
    }
  }

  [[nodiscard]] Ints real_extents(const Value& value) const {
    return mapped(value.shape(), [&](const Dim& dim) { return dim.substitute(sizes_).value(); });
  }

  /// Some inner values are outputs too, which forbids fusing over them.
  Graph finish() {
    Values outputs = {values_.back()};
    std::ranges::copy_if(values_, std::back_inserter(outputs), [](const Value&) { return between(0, 5) == 0; });
    Graph graph = builder_.finish(outputs);
    prune(graph);
    return graph;
  }

 private:
  // A window that is wider than the padded input would be a fault of the graph.
  Attributes window(const Value& x, Ints& kernel) {
    const Ints extents = real_extents(x), dilations = several(2, 1, 2);
    kernel = mapped(Ints{0, 1}, [&](int64_t axis) {
      return between(1, std::min<int64_t>(3, ((extents[axis + 2] - 1) / dilations[axis]) + 1));
    });
    const Ints pads = mapped(Ints{0, 1, 0, 1}, [&](int64_t axis) { return between(0, kernel[axis] - 1); });
    return {{"kernel_shape", kernel}, {"strides", several(2, 1, 2)}, {"dilations", dilations}, {"pads", pads}};
  }

  Value convolve(const Value& x) {
    Ints kernel;
    const int64_t channels = x.dim(1).value(), groups = between(0, 2) == 0 ? channels : 1,
                  filters = between(0, 1) == 0 ? channels / groups : between(1, 3);
    Attributes attributes = concat(window(x, kernel), {{"group", groups}});
    const Value bias = between(0, 1) == 0 ? Value() : constant(noise({filters * groups}));
    if (between(0, 3) > 0)
      return op_.emit("Conv", {x, constant(noise(concat({filters * groups, channels / groups}, kernel))), bias},
                      attributes);
    set_attribute(attributes, {"pads", Ints{0, 0, 0, 0}});
    return op_.emit("ConvTranspose", {x, constant(noise(concat({channels, filters}, kernel))), bias}, attributes);
  }

  Value pool(const Value& x) {
    Ints kernel;
    const Attributes attributes = concat(window(x, kernel), {{"ceil_mode", between(0, 1)}});
    if (between(0, 1) == 0) return op_.emit("MaxPool", {x}, attributes);
    return op_.emit("AveragePool", {x}, concat(attributes, {{"count_include_pad", between(0, 1)}}));
  }

  // An earlier value of the same shape, which may be x itself, or else a weight for each channel.
  Value partner(const Value& x) {
    Values alike = values_;
    std::erase_if(alike, [&](const Value& value) { return value.type() != x.type(); });
    return between(0, 3) == 0 ? constant(noise({x.dim(1).value(), 1, 1})) : alike[between(0, std::ssize(alike) - 1)];
  }

  Value rearrange(const Value& x) {
    const int64_t axis = between(0, 3);
    switch (between(0, 6)) {
      case 0: return op_.transpose(x, {0, 1, 3, 2});
      case 1:
        return op_.slice(x, between(2, 3), between(-4, 2), between(0, 1) == 0 ? INT64_MAX : between(-3, 6),
                         between(1, 2));
      case 2: return op_.slice(x, axis, between(-2, 3), INT64_MIN, -between(1, 2));
      case 3: return op_.concat({x, op_.emit("Neg", {x})}, axis);
      case 4: return op_.emit("Pad", {x, constant(several(8, 0, 1)), scalar(DType::float32, 2)});
      case 5: return op_.emit("Gather", {x, constant(Ints{-1, 0, 0})}, {{"axis", axis}});
      default: return op_.reshape(x, {x.dim(0), x.dim(1), x.dim(2) * x.dim(3), 1});
    }
  }

  Value multiply(const Value& x) {
    if (between(0, 1) == 0) return op_.matmul(x, op_.transpose(x, {0, 1, 3, 2}));
    const int64_t features = between(1, 9);
    const Value rows = op_.matmul(op_.move_axis(x, 1, -1), constant(noise({x.dim(1).value(), features})));
    return op_.move_axis(op_.emit("Relu", {op_.add(rows, constant(noise({features})))}), -1, 1);
  }

  Value step(const Value& x) {
    const Value scales = constant(floats({4}, {1, 1, 2, between(0, 1) == 0 ? 1.5 : 1})),
                table = constant(noise({x.dim(1).value()}, 0.5));
    switch (between(0, 13)) {
      case 0:
      case 1:
      case 2: return convolve(x);
      case 3: return pool(x);
      case 4:
        return op_.emit(
            one_of({"Relu", "Sigmoid", "Tanh", "HardSwish", "HardSigmoid", "LeakyRelu", "Elu", "Gelu", "Abs"}), {x});
      case 5: return op_.add(x, partner(x));
      case 6: return op_.binary(one_of({"Mul", "Sub", "Max", "Min"}), partner(x), x);
      case 7: return op_.emit("BatchNormalization", {x, table, table, table, table});
      case 8:
        return op_.reduce(one_of({"ReduceSum", "ReduceMean", "ReduceMax"}), x,
                          between(0, 1) == 0 ? Ints{between(0, 3)} : Ints{0, between(1, 3)}, true);
      case 9: return op_.emit("Softmax", {op_.clip(x, -3, 3)}, {{"axis", between(0, 3)}});
      case 10: return op_.emit("Resize", {x, {}, scales}, {{"mode", one_of({"nearest", "linear"})}});
      case 11: return multiply(x);
      default: return rearrange(x);
    }
  }

  Builder builder_{reference::evaluate};
  Emitter op_{builder_, {}};
  int64_t channels_;
  Bindings sizes_;
  Values values_;
};

void check_random_graph(bool with_nan) {
  RandomGraph random;
  const Graph graph = random.finish();

  Tensor x = noise(random.real_extents(graph.inputs[0]));
  if (with_nan) x.mutable_data<float>()[between(0, x.count() - 1)] = NAN;

  const Data outputs = assert_agreement(graph, {x});
  for (size_t k = 0; k < outputs.size(); ++k)
    RC_ASSERT(random.real_extents(graph.outputs[k]) == outputs[k].tensor().extents());
}

TEST(RandomGraphs, AgreeOnEveryBackEndAndHaveTheInferredShapes) {
  EXPECT_TRUE(holds_for_all(600, [] { check_random_graph(false); }));
}

TEST(RandomGraphs, AgreeWhereAnInputIsNan) {
  EXPECT_TRUE(holds_for_all(300, [] { check_random_graph(true); }));
}

}  // namespace
}  // namespace nncv::test
