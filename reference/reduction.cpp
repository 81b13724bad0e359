#include <cmath>

#include "reference/families.h"

namespace nncv::reference {
namespace {

Ints reduced_axes(const Call& call) {
  const int64_t rank = call.input(0).rank();
  const Ints axes = call.has_input(1) ? normalize_axes(call.input(1).integers(), rank) : Ints{};
  return axes.empty() && !call.flag("noop_with_empty_axes") ? iota(0, rank) : axes;
}

/// Applies a function to the elements of each lane, and to their type.
template <auto function>
void reduce(Call& call) {
  with_real_type(call.dtype(), [&]<class T>(T) {
    const std::vector<T> x = call.input(0).values<T>();
    std::vector<T> results;
    for_each_lane(call.input(0).extents(), reduced_axes(call), [&](Lane lane) {
      results.push_back(static_cast<T>(function(mapped(lane, [&](int64_t k) { return x[k]; }), call.dtype())));
    });
    call.set_values(0, results);
  });
}

template <class T>
T sum_of(const std::vector<T>& items, auto term) {
  return std::ranges::fold_left(items, T{}, [&](T total, T item) { return total + static_cast<T>(term(item)); });
}

// The extreme of no elements is the value that any element would beat.
template <class T>
T beyond(DType dtype, double finite_end, double sign) {
  return Tensor::scalar(is_float(dtype) ? DType::float64 : dtype, is_float(dtype) ? sign * HUGE_VAL : finite_end)
      .values<T>()[0];
}

constexpr auto sum = [](const auto& items, DType) { return sum_of(items, std::identity{}); };
constexpr auto sum_of_squares = [](const auto& items, DType) { return sum_of(items, [](auto x) { return x * x; }); };
constexpr auto sum_of_magnitudes = [](const auto& items, DType) {
  return sum_of(items, [](auto x) { return x > 0 ? x : -x; });
};
constexpr auto product_of = []<class T>(const std::vector<T>& items, DType) {
  return std::ranges::fold_left(items, T{1}, std::multiplies{});
};

constexpr auto mean = []<class T>(const std::vector<T>& items, DType dtype) {
  return items.empty() && !is_float(dtype) ? T{} : sum(items, dtype) / static_cast<T>(items.size());
};

constexpr auto maximum = []<class T>(const std::vector<T>& items, DType dtype) {
  return items.empty() ? beyond<T>(dtype, lowest_of(dtype), -1) : *std::ranges::fold_left_first(items, greater_of);
};

constexpr auto minimum = []<class T>(const std::vector<T>& items, DType dtype) {
  if (items.empty() && dtype == DType::int64) return static_cast<T>(INT64_MAX);  // No double holds it.
  return items.empty() ? beyond<T>(dtype, highest_of(dtype), 1) : *std::ranges::fold_left_first(items, lesser_of);
};

constexpr auto log_sum_exp = [](const auto& items, DType) {
  const Reals reals(items.begin(), items.end());
  const double most = maximum(reals, DType::float64);
  return std::isinf(most) ? most : most + std::log(sum_of(reals, [&](double x) { return std::exp(x - most); }));
};

// NaN ranks above every number, as in NumPy's sort.
template <class T>
bool ranks_below(T a, T b) {
  return a < b || (b != b && a == a);
}

template <bool largest>
void arg_extremum(Call& call) {
  const bool takes_last = call.flag("select_last_index");
  with_real_type(call.input(0).dtype(), [&]<class T>(T) {
    const std::vector<T> x = call.input(0).values<T>();
    const auto beats = [](T a, T b) { return (a != a && b == b) || (largest ? a > b : a < b); };
    Ints winners;
    for_each_lane(call.input(0).extents(), {call.integer("axis")}, [&](Lane lane) {
      int64_t best = 0;
      for (int64_t k = 1; k < std::ssize(lane); ++k)
        if (takes_last ? !beats(x[lane[best]], x[lane[k]]) : beats(x[lane[k]], x[lane[best]])) best = k;
      winners.push_back(best);
    });
    call.set_values(0, winners);
  });
}

void top_k(Call& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = call.integer("axis");
  const bool largest = call.flag("largest");
  Ints targets, sources(product(call.extents())), indices(sources.size());
  for_each_lane(call.extents(), {axis}, [&](Lane lane) { std::ranges::copy(lane, std::back_inserter(targets)); });

  with_real_type(x.dtype(), [&]<class T>(T) {
    const std::vector<T> values = x.values<T>();
    auto target = targets.begin();
    for_each_lane(x.extents(), {axis}, [&](Lane lane) {
      Ints order = iota(0, std::ssize(lane));
      std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
        return ranks_below(values[lane[largest ? b : a]], values[lane[largest ? a : b]]);
      });
      for (const int64_t index : first(order, call.extents()[axis])) {
        indices[*target] = index;
        sources[*target++] = lane[index];
      }
    });
  });
  call.set_output(0, x.take(call.extents(), sources));
  call.set_values(1, indices);
}

template <auto combine, int neutral>
void accumulate(Call& call) {
  const bool exclusive = call.flag("exclusive"), reverse = call.flag("reverse");
  with_number_type(call.dtype(), [&]<class T>(T) {
    std::vector<T> values = call.input(0).values<T>();
    for_each_lane(call.extents(), {normalize_axis(call.input(1).integer(), call.input(0).rank())}, [&](Lane lane) {
      T total = neutral;
      for (size_t k = 0; k < lane.size(); ++k) {
        T& value = values[lane[reverse ? lane.size() - 1 - k : k]];
        const T before = std::exchange(total, combine(total, value));
        value = exclusive ? before : total;
      }
    });
    call.set_values(0, values);
  });
}

}  // namespace

Kernels reduction() {
  return {
      {"ReduceSum", reduce<sum>},
      {"ReduceProd", reduce<product_of>},
      {"ReduceMean", reduce<mean>},
      {"ReduceMax", reduce<maximum>},
      {"ReduceMin", reduce<minimum>},
      {"ReduceSumSquare", reduce<sum_of_squares>},
      {"ReduceL1", reduce<sum_of_magnitudes>},
      {"ReduceL2", reduce<[](const auto& items, DType dtype) { return std::sqrt(sum_of_squares(items, dtype)); }>},
      {"ReduceLogSum", reduce<[](const auto& items, DType dtype) { return std::log(sum(items, dtype)); }>},
      {"ReduceLogSumExp", reduce<log_sum_exp>},
      {"ArgMax", arg_extremum<true>},
      {"ArgMin", arg_extremum<false>},
      {"TopK", top_k},
      {"CumSum", accumulate<std::plus{}, 0>},
      {"CumProd", accumulate<std::multiplies{}, 1>},
  };
}

}  // namespace nncv::reference
