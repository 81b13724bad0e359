#include "graph/base/limits.h"
#include "reference/families.h"

namespace nncv::reference {
namespace {

void set_outputs(Call& call, const Data& data) {
  for (int64_t k = 0; k < std::ssize(data); ++k) call.set_output(k, data[k]);
}

void branch(Call& call) {
  set_outputs(call, call.run(call.input(0).integer() != 0 ? "then_branch" : "else_branch", {}));
}

/// What a body gives in each round, besides the values that it carries.
class Rounds {
 public:
  Rounds(const Call& call, int64_t carried)
      : results_(last(call.node().subgraph("body").outputs, call.output_count() - carried)), items_(results_.size()) {}

  void add(const Data& results) {
    if (!limits::Allowance::spend(limits::Work::looping, 1))
      fail(code::not_verified, "its loops have not ended after {} rounds", limits::loop_rounds);
    for (size_t k = 0; k < items_.size(); ++k) items_[k].push_back(results[k].tensor());
  }

  [[nodiscard]] Tensor stacked(int64_t k, int64_t axis, bool reversed) const {
    std::vector<Tensor> items = items_[k];
    if (items.empty()) return empty(results_[k], axis);
    if (reversed) std::ranges::reverse(items);
    axis = normalize_axis(axis, items[0].rank() + 1);
    return concatenated(mapped(items,
                               [&](const Tensor& item) {
                                 return item.reshaped(inserted(item.extents(), std::min(axis, item.rank()), 1));
                               }),
                        axis);
  }

 private:
  // With no round to show them, sizes that are not fixed count as 0.
  static Tensor empty(const Value& item, int64_t axis) {
    if (!item.has_shape()) return Tensor(item.dtype());
    const Ints extents = mapped(item.shape(), [](const Dim& dim) { return dim.is_constant() ? dim.value() : 0; });
    return Tensor(item.dtype(), inserted(extents, normalize_axis(axis, item.rank() + 1), 0));
  }

  /// The body's, since a plan leaves the shapes of the node's own outputs open.
  Values results_;
  std::vector<std::vector<Tensor>> items_;
};

void loop(Call& call) {
  const int64_t most = call.has_input(0) ? call.input(0).integer() : INT64_MAX;
  Tensor condition = call.has_input(1) ? call.input(1) : Tensor::scalar(DType::boolean, 1);
  Data carried = drop(call.data(), 2);
  const int64_t count = std::ssize(carried);
  Rounds rounds(call, count);
  for (int64_t round = 0; round < most && condition.integer() != 0; ++round) {
    const Data results = call.run("body", concat<Datum>({Tensor::list({round}).reshaped({}), condition}, carried));
    condition = results[0].tensor().reshaped(condition.extents());
    carried = first(drop(results, 1), count);
    rounds.add(drop(results, count + 1));
  }
  set_outputs(call, carried);
  for (int64_t k = count; k < call.output_count(); ++k) call.set_output(k, rounds.stacked(k - count, 0, false));
}

void scan(Call& call) {
  const int64_t count = call.input_count() - call.integer("num_scan_inputs");
  const std::vector<Tensor> scanned = mapped(drop(call.data(), count), &Datum::tensor);
  const Ints backwards = call.integers("scan_input_directions");
  Ints axes = call.integers("scan_input_axes"), lengths;
  for (size_t k = 0; k < axes.size(); ++k) {
    axes[k] = normalize_axis(axes[k], scanned[k].rank());
    lengths.push_back(scanned[k].extents()[axes[k]]);
  }
  if (!all_equal(lengths, lengths[0])) fail(code::shape_mismatch, "the scanned inputs have {} steps", lengths);

  Data states = first(call.data(), count);
  Rounds rounds(call, count);
  for (int64_t round = 0; round < lengths[0]; ++round) {
    for (size_t k = 0; k < axes.size(); ++k) {
      const Tensor step = sliced(scanned[k], axes[k], backwards[k] != 0 ? lengths[0] - 1 - round : round, 1);
      states.emplace_back(step.reshaped(erased(step.extents(), axes[k])));
    }
    const Data results = call.run("body", states);
    states = first(results, count);
    rounds.add(drop(results, count));
  }
  set_outputs(call, states);
  for (int64_t k = 0; k < call.output_count() - count; ++k)
    call.set_output(count + k, rounds.stacked(k, call.integers("scan_output_axes")[k],
                                              call.integers("scan_output_directions")[k] != 0));
}

}  // namespace

Kernels control_flow() {
  return {
      {"If", branch},
      {"Loop", loop},
      {"Scan", scan},
  };
}

}  // namespace nncv::reference
