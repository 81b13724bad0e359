#include "converters/onnx/raise/adjustments.h"

#include "converters/onnx/raise/nodes.h"
#include "converters/raising.h"
#include "graph/build/emitter.h"
#include "graph/ops/attention.h"
#include "graph/ops/window.h"

namespace nncv::onnx {
namespace {

// Before opset 13, these work on all the axes from `axis` on as if they were one, and the default axis is another.
void softmax(Node& node, int64_t opset) {
  const Value& x = node.inputs[0];
  const int64_t axis = AttributeReader(node.attributes).integer("axis", -1);
  set_attribute(node.attributes, {"axis", axis});
  const bool is_last = axis == -1 || (x.has_shape() && product(drop(x.shape(), axis + 1)) == 1);
  require(opset >= 13 || is_last, node.op + " works along the last axis only");
}

// ONNX's inference before opset 22 counts a last window that starts in the padding, which runtimes drop. ONNX Runtime
// refuses pads as wide as the kernel.
void pool(Node& node, int64_t opset) {
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    require(std::max(window.pads[axis], window.pads_after()[axis]) < window.kernel[axis],
            "pads must be narrower than the kernel");
    const bool may_start_in_padding = window.pads_after()[axis] + window.strides[axis] > window.span(axis);
    require(!attributes.flag("ceil_mode", false) || opset >= 22 || !may_start_in_padding,
            "ceil_mode is miscounted here");
  }
  if (all_equal(window.dilations, 1)) erase_attribute(node.attributes, "dilations");
}

void resize(Node& node, int64_t opset) {
  if (opset >= 13) return;
  if (opset >= 11) {
    for (const int64_t k : {1, 2})
      if (!node.inputs[k]) node.inputs[k] = constant(Tensor());
    return;
  }
  const AttributeReader attributes(node.attributes);
  const std::string mode = attributes.text("mode", "nearest");
  const Tensor* scales = node.input(2).known();
  const bool enlarges = scales != nullptr && std::ranges::min(scales->reals()) >= 1;
  const bool is_plain = attributes.text("coordinate_transformation_mode", "") == "asymmetric" && mode != "cubic" &&
                        !attributes.has("axes") && !attributes.has("antialias") &&
                        (mode != "nearest" || attributes.text("nearest_mode", "") == "floor");
  require(enlarges && is_plain, "Resize only enlarges, by constant scales, with asymmetric coordinates");
  node.op = opset == 10 ? "Resize" : "Upsample";
  node.inputs = {node.inputs[0], node.inputs[2]};
  node.attributes = {{"mode", mode}};
}

void split(Node& node, int64_t opset) {
  if (opset >= 18 || node.input(1)) return;
  erase_attribute(node.attributes, "num_outputs");
  const bool is_even = node.outputs.front().type() == node.outputs.back().type();
  require(is_even, "Split makes equal parts only");
}

void slice(Node& node, int64_t opset) {
  if (opset < 10 && node.input(4).known() != nullptr && all_equal(node.input(4).known()->integers(), 1))
    node.inputs[4] = {};
}

void gather(Node& node, int64_t opset) {
  const Tensor* indices = node.inputs[1].known();
  const bool counts_back = opset < 11 && indices != nullptr &&
                           std::ranges::any_of(indices->integers(), [](int64_t index) { return index < 0; });
  require(!counts_back, "Gather takes no negative indices");
}

// Before opset 11, an absent bound is the largest finite float, which would clip an infinity.
void clip(Node& node, int64_t opset) {
  if (opset >= 11) return;
  node.inputs.resize(3);
  for (const int64_t k : {1, 2})
    if (!node.inputs[k]) node.inputs[k] = scalar(DType::float32, k == 1 ? -HUGE_VAL : HUGE_VAL);
  const Tensor *low = node.inputs[1].known(), *high = node.inputs[2].known();
  require(low == nullptr || high == nullptr || !(low->real() > high->real()), "Clip's bounds cannot cross");
}

void extremum(Node& node, int64_t opset) {
  const auto is_whole = [&](const Value& input) { return input.type() == node.outputs[0].type(); };
  require(opset >= 8 || std::ranges::all_of(node.inputs, is_whole), node.op + " does not broadcast");
}

void batch_normalization(Node& node, int64_t) {
  const bool trains = find_attribute(node.attributes, "training_mode") != nullptr;
  require(!trains || node.outputs.size() >= 3, "training mode gives three outputs");
}

// ONNX Runtime has no kernels for the other layout.
void recurrent(Node& node, int64_t) {
  require(find_attribute(node.attributes, "layout") == nullptr, "time must be the first axis");
}

// ONNX Runtime counts the indices within the output shape, and ONNX's tests do not.
void max_unpool(Node& node, int64_t) { require(!node.input(2), "runtimes disagree on MaxUnpool's output shape"); }

void grid_sample(Node& node, int64_t opset) {
  if (opset >= 20) return;
  if (AttributeReader(node.attributes).text("mode", "") == "cubic") set_attribute(node.attributes, {"mode", "bicubic"});
  require(node.inputs[0].has_shape() && node.inputs[0].rank() == 4, "GridSample works on two axes only");
}

void roi_align(Node& node, int64_t opset) {
  const std::string name = "coordinate_transformation_mode";
  if (opset >= 16) return;
  require(find_attribute(node.attributes, name) != nullptr, "RoiAlign does not shift by half a pixel");
  erase_attribute(node.attributes, name);
}

// Before opset 20, the default axis is another.
void fourier(Node& node, int64_t opset) {
  if (opset < 20 && !node.input(2)) set_attribute(node.attributes, {"axis", -2});
}

// ONNX's inference takes the default of `onesided` to be 0.
void short_time_fourier(Node& node, int64_t) {
  set_attribute(node.attributes, {"onesided", AttributeReader(node.attributes).integer("onesided", 1)});
}

// The schemas do not show that a scale for each index came with opset 13.
void linear_quantization(Node& node, int64_t opset) {
  const Value& scale = node.inputs[1];
  const bool is_single = scale.has_shape() && product(scale.shape()) == 1;
  require(opset >= 13 || is_single, node.op + " takes a single scale");
}

// Lists came before tensors, and the first of them only led from strings to int64 and back.
void label_encoder(Node& node, int64_t opset) {
  const std::map<DType, std::string> words = {
      {DType::string, "string"}, {DType::int64, "int64"}, {DType::float32, "float"}};
  const AttributeReader attributes(node.attributes);
  const Tensor keys = attributes.tensor("keys_tensor"), values = attributes.tensor("values_tensor");
  if (!words.contains(keys.dtype()) || !words.contains(values.dtype())) return;
  const bool is_first = ml_opset_for(opset) == 1;
  require(!is_first || keys.dtype() != values.dtype(), "CategoryMapper must change the type");

  const auto list = [&](const std::string& role, const Tensor& items) -> Attribute {
    const std::string name = fmt::format("{}_{}s", is_first ? "cats" : role, words.at(items.dtype()));
    if (items.dtype() == DType::string) return {name, items.values<std::string>()};
    return is_float(items.dtype()) ? Attribute(name, items.reals()) : Attribute(name, items.integers());
  };
  const Tensor absent = attributes.tensor("default_tensor");
  Attribute fallback("default_" + words.at(absent.dtype()));
  if (absent.dtype() == DType::string) fallback.content = absent.values<std::string>()[0];
  if (absent.dtype() == DType::int64) fallback.content = absent.integer();
  if (absent.dtype() == DType::float32) fallback.content = absent.real();
  node.attributes = {list("keys", keys), list("values", values), fallback};
  if (is_first) node.op = "CategoryMapper";
}

// ONNX Runtime does not broadcast a mask over the queries, and takes a past only together with its results.
void attention(Node& node, int64_t) {
  require(!lacks_query_axis(node), "Attention's mask must have a row for each query");
  require(!node.input(ops::past_keys) || node.outputs.size() >= 3,
          "Attention with a past must give its keys and values");
}

// These meant something else when they first appeared.
template <int64_t since>
void only_from(Node& node, int64_t opset) {
  require(opset >= since, "it has no " + node.op);
}

const std::map<std::string_view, void (*)(Node&, int64_t)> adjustments = {
    {"Attention", attention},
    {"AveragePool", pool},
    {"BatchNormalization", batch_normalization},
    {"Clip", clip},
    {"DFT", fourier},
    {"DequantizeLinear", linear_quantization},
    {"GRU", recurrent},
    {"Gather", gather},
    {"GridSample", grid_sample},
    {"GroupNormalization", only_from<21>},
    {"Hardmax", softmax},
    {"LSTM", recurrent},
    {"LabelEncoder", label_encoder},
    {"LogSoftmax", softmax},
    {"LpPool", pool},
    {"Max", extremum},
    {"MaxPool", pool},
    {"MaxUnpool", max_unpool},
    {"Min", extremum},
    {"QuantizeLinear", linear_quantization},
    {"RNN", recurrent},
    {"Resize", resize},
    {"RoiAlign", roi_align},
    {"STFT", short_time_fourier},
    {"Scan", only_from<9>},
    {"Slice", slice},
    {"Softmax", softmax},
    {"Split", split},
};

}  // namespace

void adjust(Node& node, int64_t opset) {
  const auto found = adjustments.find(node.op);
  if (found != adjustments.end()) found->second(node, opset);
}

bool lacks_query_axis(const Node& node) {
  const Value mask = node.op == "Attention" ? node.input(ops::mask) : Value();
  if (!mask || !mask.has_shape() || !node.inputs[0].has_shape()) return false;
  return mask.rank() < 2 || (mask.dim(-2) == 1 && node.inputs[0].dim(-2) != 1);
}

}  // namespace nncv::onnx
