// Ops that work along axes: reductions, searches and normalizations.
#include <cmath>

#include "converters/c/raise/layer.h"
#include "graph/build/emitter.h"

namespace nncv::c {
namespace {

/// A reduction: a kernel, the function that it may take, and those that are applied to each element before and after.
struct Reduction {
  std::string_view op;
  std::string kernel, function = {}, before = {}, after = {};
};

void reduce(Layer& layer, const Reduction& how) {
  Value x = layer.input(0);
  const Value y = layer.output();
  const bool needs_floats = !how.after.empty() || how.kernel == "log_sum_exp";
  const bool overflows = how.kernel == "mean" && x.dtype() == DType::uint64;
  require(is_float(x.dtype()) || (!needs_floats && !overflows), fmt::format("{} of {}", how.op, x.dtype()));
  if (!how.before.empty()) x = layer.each(how.before, scratch(x.dtype(), x.extents()), {x});

  const Ints axes = layer.reduced_axes();
  Ints kept = iota(0, x.rank());
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::contains(axes, axis); });
  const View origins = View::whole(x).along(kept), items = View::whole(x).along(axes);
  const bool widens = how.function == "mul" && is_float(x.dtype());
  layer.apply(widens ? "multiply_all" : how.kernel, widens ? "" : how.function, {y}, {x},
              {{"count", count_of(y)},
               {"length", product(items.extents)},
               {"origins", origins.text()},
               {"items", items.text()}});
  if (!how.after.empty()) layer.each(how.after, y, {y});
}

Attributes lanes(const Layer& layer) { return lanes_along(layer.input(0), layer.integer("axis")); }

void find(Layer& layer, const char* beats) {
  require(!layer.flag("select_last_index"), "a search for the last index");
  layer.apply("find", beats, {layer.output()}, {layer.input(0)}, lanes(layer));
}

void top_k(Layer& layer) {
  layer.call("top", {layer.output(0), layer.output(1)}, {layer.input(0)},
             concat(lanes(layer), {{"count", layer.output().extents()[layer.integer("axis")]}, layer.at("largest")}));
}

void accumulate(Layer& layer, const char* function, int neutral) {
  const Value x = layer.input(0);
  layer.apply("scan", function, {layer.output()}, {x},
              concat(lanes_along(x, normalize_axis(layer.known(1).integer(), x.rank())),
                     {{"neutral", neutral}, layer.at("exclusive"), layer.at("reverse")}));
}

void along_axis(Layer& layer, const char* kernel, const Attribute& setting) {
  layer.call(kernel, {layer.output()}, {layer.input(0)}, concat(lanes(layer), {setting}));
}

void local_response(Layer& layer) {
  layer.call("local_response", {layer.output()}, {layer.input(0)},
             concat(lanes_along(layer.input(0), 1),
                    {{"span", layer.integer("size")}, layer.at("alpha"), layer.at("beta"), layer.at("bias")}));
}

/// The scale and the bias broadcast once `trailing_axes` axes of 1 are added to them.
void normalize(Layer& layer, int64_t rows, int64_t trailing_axes) {
  require(!layer.output(1), "a normalization that gives its statistics");
  const Value x = layer.input(0), scale = layer.input(1), bias = layer.input(2) ? layer.input(2) : scalar(x.dtype(), 0);
  const auto view = [&](const Value& parameter) {
    return View::broadcast(concat(parameter.extents(), Ints(trailing_axes, 1)), x.extents()).text();
  };
  layer.call("normalize", {layer.output()}, {x, scale, bias},
             {{"rows", rows},
              {"width", count_of(x) / rows},
              layer.at("epsilon"),
              {"scale", view(scale)},
              {"bias", view(bias)}});
}

void layer_normalization(Layer& layer) {
  normalize(layer, product(first(layer.input(0).extents(), layer.integer("axis"))), 0);
}

void group_normalization(Layer& layer) {
  const Ints extents = layer.input(0).extents();
  normalize(layer, extents[0] * layer.integer("num_groups", extents[1]), std::ssize(extents) - 2);
}

void batch_normalization(Layer& layer) {
  require(!layer.flag("training_mode") && !layer.output(1), "BatchNormalization in training mode");
  const Value x = layer.input(0);
  Reals scale = layer.known(1).reals(), shift = layer.known(2).reals();
  const Reals mean = layer.known(3).reals(), variance = layer.known(4).reals();
  for (size_t k = 0; k < scale.size(); ++k) {
    scale[k] /= std::sqrt(variance[k] + layer.real("epsilon"));
    shift[k] -= mean[k] * scale[k];
  }
  const Ints extents = replaced(Ints(std::max<int64_t>(x.rank() - 1, 1), 1), 0, std::ssize(scale));
  const auto per_channel = [&](int64_t k, const Reals& values) {
    return Value::weight(layer.input(k).name(), Tensor::of(x.dtype(), extents, values));
  };
  layer.each("scale_shift", layer.output(), {x, per_channel(1, scale), per_channel(2, shift)});
}

}  // namespace

LayerRules reduction() {
  LayerRules rules = {
      {"ArgMax", [](Layer& layer) { find(layer, "greater"); }},
      {"ArgMin", [](Layer& layer) { find(layer, "less"); }},
      {"BatchNormalization", batch_normalization},
      {"CumProd", [](Layer& layer) { accumulate(layer, "mul", 1); }},
      {"CumSum", [](Layer& layer) { accumulate(layer, "add", 0); }},
      {"GroupNormalization", group_normalization},
      {"InstanceNormalization", group_normalization},
      {"LRN", local_response},
      {"LayerNormalization", layer_normalization},
      {"LogSoftmax", [](Layer& layer) { along_axis(layer, "softmax", {"logarithm", true}); }},
      {"LpNormalization", [](Layer& layer) { along_axis(layer, "lp_normalize", layer.at("p")); }},
      {"Softmax", [](Layer& layer) { along_axis(layer, "softmax", {"logarithm", false}); }},
      {"TopK", top_k},
  };
  const std::vector<Reduction> reductions = {
      {"GlobalAveragePool", "mean"},
      {"GlobalMaxPool", "reduce", "max"},
      {"ReduceL1", "sum", "", "abs"},
      {"ReduceL2", "sum", "", "square", "sqrt"},
      {"ReduceLogSum", "sum", "", "", "log"},
      {"ReduceLogSumExp", "log_sum_exp"},
      {"ReduceMax", "reduce", "max"},
      {"ReduceMean", "mean"},
      {"ReduceMin", "reduce", "min"},
      {"ReduceProd", "reduce", "mul"},
      {"ReduceSum", "sum"},
      {"ReduceSumSquare", "sum", "", "square"},
  };
  for (const Reduction& how : reductions) rules.emplace_back(how.op, [how](Layer& layer) { reduce(layer, how); });
  return rules;
}

}  // namespace nncv::c
