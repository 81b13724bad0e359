// Convolutions, pools, matrix products and recurrent layers.
#include "converters/c/raise/layer.h"
#include "graph/build/emitter.h"
#include "graph/ops/window.h"

namespace nncv::c {
namespace {

/// The window slides over `image`, and stops once for each element of `places`.
Attributes window_settings(const Layer& layer, const Value& image, const Value& places) {
  constexpr int64_t most_axes = 4;
  const ops::Window window(layer);
  require(window.rank() <= most_axes, fmt::format("a window of more than {} axes", most_axes));
  return {{"batch", image.extents()[0]},
          {"channels", layer.input(0).extents()[1]},
          {"filters", layer.output().extents()[1]},
          {"groups", layer.integer("group", 1)},
          {"rank", window.rank()},
          {"image", drop(image.extents(), 2)},
          {"places", drop(places.extents(), 2)},
          {"kernel", window.kernel},
          {"strides", window.strides},
          {"dilations", window.dilations},
          {"pads_before", window.pads_before()},
          {"pads_after", window.pads_after()}};
}

Attributes window_settings(const Layer& layer) { return window_settings(layer, layer.input(0), layer.output()); }

Values first_inputs(const Layer& layer, int64_t count) {
  return mapped(iota(0, count), [&](int64_t k) { return layer.input(k); });
}

void convolve(Layer& layer) {
  layer.call("convolve", {layer.output()}, first_inputs(layer, 3), window_settings(layer));
}

void convolve_transposed(Layer& layer) {
  layer.call("convolve_transposed", {layer.output()}, first_inputs(layer, 3),
             window_settings(layer, layer.output(), layer.input(0)));
}

void max_pool(Layer& layer) {
  require(!layer.output(1) || !layer.flag("storage_order"), "MaxPool with column-major indices");
  const Value x = layer.input(0);
  layer.call("max_pool", {layer.output(0), layer.output(1)}, {x, scalar(x.dtype(), lowest_of(x.dtype()))},
             window_settings(layer));
}

void average_pool(Layer& layer) {
  layer.call("average_pool", {layer.output()},
             {layer.input(0), scalar(DType::boolean, layer.real("count_include_pad"))}, window_settings(layer));
}

void lp_pool(Layer& layer) {
  const Value x = layer.input(0), y = layer.output();
  const Value terms = layer.each("abs", scratch(x.dtype(), x.extents()), {x});
  layer.each("pow", terms, {terms, scalar(x.dtype(), layer.real("p"))});
  layer.call("sum_pool", {y}, {terms}, window_settings(layer));
  layer.each("pow", y, {y, scalar(x.dtype(), 1 / layer.real("p"))});
}

/// The last two axes of each view are a matrix's, and the others broadcast.
void multiply(Layer& layer, const View& a, const View& b, const Value& bias) {
  const Value y = layer.output();
  const int64_t batch_axes = std::max(std::ssize(a.extents), std::ssize(b.extents)) - 2;
  const Ints batch = first(y.extents(), batch_axes), left = last(a.extents, 2);
  const auto starts = [&](const View& x) {
    return View{batch, first(broadcast_strides(x.extents, batch_axes + 2), batch_axes)}.text();
  };
  Attributes settings = {{"count", product(batch)},
                         {"rows", left[0]},
                         {"depth", left[1]},
                         {"columns", b.extents.back()},
                         {"a_steps", last(a.strides, 2)},
                         {"b_steps", last(b.strides, 2)},
                         {"a", starts(a)},
                         {"b", starts(b)}};
  if (bias) settings.emplace_back("bias", View::broadcast(bias.extents(), y.extents()).text());
  layer.call("matmul", {y}, {layer.input(0), layer.input(1), bias}, settings);
}

void matmul(Layer& layer) {
  // A vector is one row on the left, and one column on the right.
  const auto matrices = [&](int64_t k) {
    Ints extents = layer.input(k).extents();
    if (extents.size() == 1) extents = replaced(Ints{1, 1}, 1 - k, extents[0]);
    return View{extents, strides_of(extents)};
  };
  multiply(layer, matrices(0), matrices(1), {});
}

void gemm(Layer& layer) {
  require(layer.real("alpha") == 1 && layer.real("beta") == 1, "Gemm with factors");
  const auto matrix = [&](int64_t k, std::string_view transposed) {
    return View::whole(layer.input(k)).along(layer.flag(transposed) ? Ints{1, 0} : Ints{0, 1});
  };
  multiply(layer, matrix(0, "transA"), matrix(1, "transB"), layer.input(2));
}

void determinant(Layer& layer) {
  const int64_t size = layer.input(0).extents().back();
  layer.call("determinant", {layer.output(), scratch(DType::float64, {size, size})}, {layer.input(0)},
             {{"count", count_of(layer.output())}, {"size", size}});
}

std::string step_function(const Layer& layer) {
  const std::string& op = layer.node().op;
  const Texts activations = layer.texts("activations", {});
  if (op == "RNN" && !activations.empty() && activations == Texts(activations.size(), "Relu")) return "relu_step";
  require(activations.empty(), op + " with these activations");
  if (op == "GRU") return layer.flag("linear_before_reset") ? "linear_gru_step" : "gru_step";
  return op == "LSTM" ? "lstm_step" : "tanh_step";
}

void recur(Layer& layer) {
  const std::string& op = layer.node().op;
  const Value x = layer.input(0);
  const Ints extents = layer.output().extents();
  require(!layer.flag("layout"), op + " with the batch first");
  require(!layer.has("clip") && !layer.input(7) && !layer.flag("input_forget", false),
          op + " with clipping, peepholes or coupled gates");
  require(!layer.input(4) || all_equal(layer.known(4).integers(), extents[0]), "sequences of different lengths");

  const auto state = [&](int64_t k) {
    Value last = layer.output(1 + k) ? layer.output(1 + k) : scratch(x.dtype(), drop(extents, 1));
    layer.fill(last, layer.input(5 + k) ? layer.input(5 + k) : scalar(x.dtype(), 0));
    return last;
  };
  const int64_t rows = layer.input(1).extents()[1], size = extents[3];
  const Values outputs = {layer.output(), state(0), op == "LSTM" ? state(1) : Value(),
                          scratch(x.dtype(), {rows + size})};
  layer.apply("recur", step_function(layer), outputs, first_inputs(layer, 4),
              {{"steps", extents[0]},
               {"directions", extents[1]},
               {"batch", extents[2]},
               {"features", x.extents()[2]},
               {"size", size},
               {"gates", rows / size},
               {"reverse", layer.text("direction") == "reverse"}});
}

}  // namespace

LayerRules layers() {
  return {
      {"AveragePool", average_pool},
      {"Conv", convolve},
      {"ConvTranspose", convolve_transposed},
      {"Det", determinant},
      {"GRU", recur},
      {"Gemm", gemm},
      {"LSTM", recur},
      {"LpPool", lp_pool},
      {"MatMul", matmul},
      {"MaxPool", max_pool},
      {"RNN", recur},
  };
}

}  // namespace nncv::c
