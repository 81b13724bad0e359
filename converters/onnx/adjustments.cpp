#include "converters/onnx/adjustments.h"

#include "converters/onnx/spelling.h"
#include "graph/emitter.h"
#include "graph/ops/window.h"

namespace nncv::onnx {
namespace {

using Objection = std::optional<std::string>;

// Before opset 13, these work on all the axes from `axis` on as if they were one, and the default axis is another.
Objection softmax(Node& node, int64_t opset) {
  const Value& x = node.inputs[0];
  const int64_t axis = AttributeReader(node.attributes).integer("axis", -1);
  set_attribute(node.attributes, {"axis", axis});
  const bool is_last = axis == -1 || (x.has_shape() && product(drop(x.shape(), axis + 1)) == 1);
  return opset >= 13 || is_last ? Objection() : node.op + " works along the last axis only";
}

// ONNX's inference before opset 22 counts a last window that starts in the padding, which runtimes drop. ONNX Runtime
// refuses pads as wide as the kernel.
Objection pool(Node& node, int64_t opset) {
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    if (std::max(window.pads[axis], window.pads_after()[axis]) >= window.kernel[axis])
      return "pads must be narrower than the kernel";
    if (attributes.flag("ceil_mode", false) && opset < 22 &&
        window.pads_after()[axis] + window.strides[axis] > window.span(axis))
      return "ceil_mode is miscounted here";
  }
  if (all_equal(window.dilations, 1)) erase_attribute(node.attributes, "dilations");
  return std::nullopt;
}

Objection resize(Node& node, int64_t opset) {
  if (opset >= 13) return std::nullopt;
  if (opset >= 11) {
    for (const int64_t k : {1, 2})
      if (!node.inputs[k]) node.inputs[k] = constant(Tensor());
    return std::nullopt;
  }
  const AttributeReader attributes(node.attributes);
  const std::string mode = attributes.text("mode", "nearest");
  const Tensor* scales = node.input(2).known();
  const bool enlarges = scales != nullptr && std::ranges::min(scales->reals()) >= 1;
  if (attributes.text("coordinate_transformation_mode", "") != "asymmetric" || mode == "cubic" || !enlarges ||
      attributes.has("axes") || attributes.has("antialias") ||
      (mode == "nearest" && attributes.text("nearest_mode", "") != "floor"))
    return "Resize only enlarges, by constant scales, with asymmetric coordinates";
  node.op = opset == 10 ? "Resize" : "Upsample";
  node.inputs = {node.inputs[0], node.inputs[2]};
  node.attributes = {{"mode", mode}};
  return std::nullopt;
}

Objection split(Node& node, int64_t opset) {
  if (opset >= 18 || node.input(1)) return std::nullopt;
  erase_attribute(node.attributes, "num_outputs");
  const bool is_even = node.outputs.front().type() == node.outputs.back().type();
  return is_even ? Objection() : "Split makes equal parts only";
}

Objection slice(Node& node, int64_t opset) {
  if (opset < 10 && node.input(4).known() != nullptr && all_equal(node.input(4).known()->integers(), 1))
    node.inputs[4] = {};
  return std::nullopt;
}

Objection gather(Node& node, int64_t opset) {
  const Tensor* indices = node.inputs[1].known();
  const bool counts_back = opset < 11 && indices != nullptr &&
                           std::ranges::any_of(indices->integers(), [](int64_t index) { return index < 0; });
  return counts_back ? "Gather takes no negative indices" : Objection();
}

// Before opset 11, an absent bound is the largest finite float, which would clip an infinity.
Objection clip(Node& node, int64_t opset) {
  if (opset >= 11) return std::nullopt;
  node.inputs.resize(3);
  for (const int64_t k : {1, 2})
    if (!node.inputs[k]) node.inputs[k] = scalar(DType::float32, k == 1 ? -HUGE_VAL : HUGE_VAL);
  const Tensor *low = node.inputs[1].known(), *high = node.inputs[2].known();
  return low != nullptr && high != nullptr && low->real() > high->real() ? "Clip's bounds cannot cross" : Objection();
}

Objection extremum(Node& node, int64_t opset) {
  const auto is_whole = [&](const Value& input) { return input.type() == node.outputs[0].type(); };
  return opset >= 8 || std::ranges::all_of(node.inputs, is_whole) ? Objection() : node.op + " does not broadcast";
}

Objection batch_normalization(Node& node, int64_t) {
  const bool trains = find_attribute(node.attributes, "training_mode") != nullptr;
  return trains && node.outputs.size() < 3 ? "training mode gives three outputs" : Objection();
}

// ONNX Runtime has no kernels for the other layout.
Objection recurrent(Node& node, int64_t) {
  return find_attribute(node.attributes, "layout") != nullptr ? "time must be the first axis" : Objection();
}

// ONNX Runtime counts the indices within the output shape, and ONNX's tests do not.
Objection max_unpool(Node& node, int64_t) {
  return node.input(2) ? "runtimes disagree on MaxUnpool's output shape" : Objection();
}

Objection grid_sample(Node& node, int64_t opset) {
  if (opset >= 20) return std::nullopt;
  if (AttributeReader(node.attributes).text("mode", "") == "cubic") set_attribute(node.attributes, {"mode", "bicubic"});
  return node.inputs[0].has_shape() && node.inputs[0].rank() == 4 ? Objection() : "GridSample works on two axes only";
}

Objection roi_align(Node& node, int64_t opset) {
  const std::string name = "coordinate_transformation_mode";
  if (opset >= 16) return std::nullopt;
  if (find_attribute(node.attributes, name) == nullptr) return "RoiAlign does not shift by half a pixel";
  erase_attribute(node.attributes, name);
  return std::nullopt;
}

// Before opset 20, the default axis is another.
Objection fourier(Node& node, int64_t opset) {
  if (opset < 20 && !node.input(2)) set_attribute(node.attributes, {"axis", -2});
  return std::nullopt;
}

// ONNX's inference takes the default of `onesided` to be 0.
Objection short_time_fourier(Node& node, int64_t) {
  set_attribute(node.attributes, {"onesided", AttributeReader(node.attributes).integer("onesided", 1)});
  return std::nullopt;
}

// The schemas do not show that a scale for each index came with opset 13.
Objection linear_quantization(Node& node, int64_t opset) {
  const Value& scale = node.inputs[1];
  const bool is_single = scale.has_shape() && product(scale.shape()) == 1;
  return opset >= 13 || is_single ? Objection() : node.op + " takes a single scale";
}

// Lists came before tensors, and the first of them only led from strings to int64 and back.
Objection label_encoder(Node& node, int64_t opset) {
  const std::map<DType, std::string> words = {
      {DType::string, "string"}, {DType::int64, "int64"}, {DType::float32, "float"}};
  const AttributeReader attributes(node.attributes);
  const Tensor keys = attributes.tensor("keys_tensor"), values = attributes.tensor("values_tensor");
  if (!words.contains(keys.dtype()) || !words.contains(values.dtype())) return std::nullopt;
  const bool is_first = ml_opset_for(opset) == 1;
  if (is_first && keys.dtype() == values.dtype()) return "CategoryMapper must change the type";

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
  return std::nullopt;
}

// These meant something else when they first appeared.
template <int64_t since>
Objection only_from(Node& node, int64_t opset) {
  return opset >= since ? Objection() : "it has no " + node.op;
}

const std::map<std::string_view, Objection (*)(Node&, int64_t)> adjustments = {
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

Objection adjust(Node& node, int64_t opset) {
  const auto found = adjustments.find(node.op);
  return found == adjustments.end() ? Objection() : found->second(node, opset);
}

}  // namespace nncv::onnx
