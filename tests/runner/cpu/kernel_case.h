// A random graph with its inputs, on which the CPU's kernels are held against the reference.
#pragma once

#include "reference/reference.h"
#include "runner/session.h"
#include "tests/runner/cpu/random_cases.h"
#include "tests/support/support.h"

namespace nncv::test {

inline bool either() { return between(0, 1) == 0; }

class Case : public Emitter {
 public:
  explicit Case(Builder& builder) : Emitter(builder, {}) {}

  Value input(const Tensor& tensor) {
    inputs_.emplace_back(tensor);
    return builder().add_input(fmt::format("x{}", inputs_.size()), type_of(tensor));
  }

  /// An input whose axes lie in memory in a random order.
  Value turned_input(const Ints& extents) {
    Ints order = iota(0, std::ssize(extents)), back = order;
    for (int64_t k = std::ssize(order) - 1; k > 0; --k) std::swap(order[k], order[between(0, k)]);
    std::ranges::sort(back, {}, [&](int64_t axis) { return order[axis]; });
    return transpose(input(noise(picked(extents, order))), back);
  }

  /// Mostly a weight.
  Value parameter(const Ints& extents) { return between(0, 3) > 0 ? constant(noise(extents)) : input(noise(extents)); }

  /// Some of the nodes that a kernel may take into its epilogue.
  Value followed(Value y, int64_t channel_axis) {
    const Ints per_channel = replaced(Ints(y.rank(), 1), channel_axis, y.dim(channel_axis).value());
    if (either()) y = mul(y, parameter(per_channel));
    if (either()) y = sub(y, parameter(per_channel));
    if (either()) y = add(turned_input(y.extents()), y);
    if (either()) y = either() ? emit("Relu", {y}) : clip(y, -0.5, 2);
    if (either()) y = mul(y, emit("Sigmoid", {y}));
    return between(0, 3) == 0 ? concat({input(noise(y.extents())), y}, between(0, y.rank() - 1)) : y;
  }

  void check(const Values& outputs) {
    if (between(0, 4) == 0 && inputs_[0].tensor().dtype() == DType::float32) {
      Tensor spoiled = floats(inputs_[0].tensor().extents(), inputs_[0].tensor().reals());
      spoiled.mutable_data<float>()[between(0, spoiled.count() - 1)] = NAN;
      inputs_[0] = spoiled;
    }
    const Graph graph = builder().finish(outputs);
    assert_agreement(graph, inputs_);
    Profile profile;
    if (needs_kernels) Session(graph, RunOptions{}).run(inputs_, &profile);
    for (const Profile::Entry& step : profile.entries())
      if (step.engine == "reference") RC_FAIL(outline(graph) + "has no kernel");
  }

  /// Whether falling back on the reference, which agrees with itself, is a fault.
  bool needs_kernels = true;

 private:
  Data inputs_;
};

inline testing::AssertionResult agrees(int cases, const std::function<Values(Case&)>& build) {
  return holds_for_all(cases, [&] {
    Builder builder(reference::evaluate);
    Case test(builder);
    test.check(build(test));
  });
}

}  // namespace nncv::test
