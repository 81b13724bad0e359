#include <cmath>

#include "reference/families.h"

namespace nncv::reference {
namespace {

/// Lets a function change the elements of each lane of `x`.
void change_lanes(Reals& x, const Ints& extents, const Ints& axes, const std::function<void(Reals&)>& change) {
  for_each_lane(extents, axes, [&](Lane lane) {
    Reals items = mapped(lane, [&](int64_t k) { return x[k]; });
    change(items);
    for (size_t k = 0; k < lane.size(); ++k) x[lane[k]] = items[k];
  });
}

void along_axis(Call& call, const std::function<void(Reals&)>& change) {
  Reals x = call.input(0).reals();
  change_lanes(x, call.extents(), {call.integer("axis")}, change);
  call.set_values(0, x);
}

void to_log_softmax(Reals& items) {
  const double most = std::ranges::fold_left(items, -HUGE_VAL, greater_of);
  double sum = 0;
  for (const double item : items) sum += std::exp(item - most);
  for (double& item : items) item = item - most - std::log(sum);
}

void to_softmax(Reals& items) {
  to_log_softmax(items);
  for (double& item : items) item = std::exp(item);
}

void to_hardmax(Reals& items) {
  const auto winner = std::ranges::max_element(items);
  for (auto item = items.begin(); item != items.end(); ++item) *item = item == winner ? 1 : 0;
}

void lp_normalization(Call& call) {
  along_axis(call, [p = call.real("p")](Reals& items) {
    double sum = 0;
    for (const double item : items) sum += std::pow(std::abs(item), p);
    for (double& item : items) item = sum == 0 ? 0 : item / std::pow(sum, 1 / p);
  });
}

struct Statistics {
  Reals means, variances;
};

Statistics statistics_of(Reals& x, const Ints& extents, const Ints& axes, bool centred = true) {
  Statistics found;
  change_lanes(x, extents, axes, [&](const Reals& items) {
    const auto count = static_cast<double>(items.size());
    const double mean = centred ? std::ranges::fold_left(items, 0.0, std::plus{}) / count : 0;
    double squares = 0;
    for (const double item : items) squares += (item - mean) * (item - mean);
    found.means.push_back(mean);
    found.variances.push_back(squares / count);
  });
  return found;
}

/// Standardizes each lane, then applies inputs 1 and 2 as scale and bias, with `trailing_axes` axes of 1 added to them.
void normalize(Call& call, Reals x, const Ints& extents, const Ints& axes, const Statistics& statistics,
               int64_t trailing_axes) {
  const double epsilon = call.real("epsilon");
  size_t lane = 0;
  change_lanes(x, extents, axes, [&](Reals& items) {
    for (double& item : items) item = (item - statistics.means[lane]) / std::sqrt(statistics.variances[lane] + epsilon);
    ++lane;
  });
  const auto spread = [&](int64_t k) {
    if (!call.has_input(k)) return Reals(x.size());
    return call.input(k)
        .reshaped(concat(call.input(k).extents(), Ints(trailing_axes, 1)))
        .broadcast(call.extents())
        .reals();
  };
  const Reals scale = spread(1), bias = spread(2);
  for (size_t k = 0; k < x.size(); ++k) x[k] = (x[k] * scale[k]) + bias[k];
  call.set_values(0, x);
}

void batch_normalization(Call& call) {
  Reals x = call.input(0).reals();
  const int64_t rank = call.input(0).rank();
  const Ints axes = erased(iota(0, rank), 1);
  Statistics stored{call.input(3).reals(), call.input(4).reals()};
  const Statistics used = call.flag("training_mode") ? statistics_of(x, call.extents(), axes) : stored;
  normalize(call, x, call.extents(), axes, used, rank - 2);

  const auto blend = [momentum = call.real("momentum")](double old, double now) {
    return std::lerp(now, old, momentum);
  };
  std::ranges::transform(stored.means, used.means, stored.means.begin(), blend);
  std::ranges::transform(stored.variances, used.variances, stored.variances.begin(), blend);
  call.set_values(1, stored.means);
  call.set_values(2, stored.variances);
}

// With a group for each channel, this is instance normalization.
void group_normalization(Call& call) {
  Reals x = call.input(0).reals();
  const Ints extents = call.extents();
  const int64_t groups = std::max<int64_t>(call.integer("num_groups", extents[1]), 1);
  const Ints grouped = {extents[0] * groups, product(drop(extents, 1)) / groups};
  normalize(call, x, grouped, {1}, statistics_of(x, grouped, {1}), std::ssize(extents) - 2);
}

template <bool centred>
void layer_normalization(Call& call) {
  Reals x = call.input(0).reals();
  const Ints axes = iota(call.integer("axis"), call.input(0).rank());
  const Statistics statistics = statistics_of(x, call.extents(), axes, centred);
  normalize(call, x, call.extents(), axes, statistics, 0);
  call.set_values(1, statistics.means);
  call.set_values(2, mapped(statistics.variances, [epsilon = call.real("epsilon")](double variance) {
                    return 1 / std::sqrt(variance + epsilon);
                  }));
}

void local_response(Call& call) {
  const int64_t size = call.integer("size");
  const double scale = call.real("alpha") / static_cast<double>(size), bias = call.real("bias"),
               beta = call.real("beta");
  Reals x = call.input(0).reals();
  change_lanes(x, call.extents(), {1}, [&](Reals& items) {
    const Reals squares = mapped(items, [](double item) { return item * item; });
    for (int64_t channel = 0; channel < std::ssize(items); ++channel) {
      const Reals near = drop(first(squares, channel + (size / 2) + 1), channel - ((size - 1) / 2));
      items[channel] /= std::pow(bias + (scale * std::ranges::fold_left(near, 0.0, std::plus{})), beta);
    }
  });
  call.set_values(0, x);
}

}  // namespace

Kernels normalization() {
  return {
      {"Softmax", [](Call& call) { along_axis(call, to_softmax); }},
      {"LogSoftmax", [](Call& call) { along_axis(call, to_log_softmax); }},
      {"Hardmax", [](Call& call) { along_axis(call, to_hardmax); }},
      {"LpNormalization", lp_normalization},
      {"BatchNormalization", batch_normalization},
      {"InstanceNormalization", group_normalization},
      {"GroupNormalization", group_normalization},
      {"LayerNormalization", layer_normalization<true>},
      {"RMSNormalization", layer_normalization<false>},
      {"LRN", local_response},
  };
}

}  // namespace nncv::reference
