// An op's version names the types and options that it uses, so that an old runtime can decline it.
#include "converters/tflite/raise/stages.h"
#include "formats/io/words.h"

namespace nncv::tflite {
namespace {

using Test = bool (*)(const Node&);

template <DType dtype>
bool takes(const Node& node) {
  return node.inputs[node.op == "FILL" ? 1 : 0].dtype() == dtype;
}

template <DType... dtypes>
bool converts(const Node& node) {
  return ((node.inputs[0].dtype() == dtypes || node.outputs[0].dtype() == dtypes) || ...);
}

template <int64_t rank>
bool has_more_axes_than(const Node& node) {
  return node.outputs[0].has_shape() && node.outputs[0].rank() > rank;
}

bool is_set(const Node& node, std::string_view option, int64_t usual = 0) {
  return AttributeReader(node.attributes).integer(option, usual) != usual;
}

bool always(const Node&) { return true; }
bool broadcasts_many_axes(const Node& node) {
  return has_more_axes_than<4>(node) && node.inputs[0].type() != node.inputs[1].type();
}
bool has_groups(const Node& node) { return node.inputs[0].dim(3) != node.inputs[1].dim(3); }
bool is_dilated(const Node& node) { return is_set(node, "dilation_h", 1) || is_set(node, "dilation_w", 1); }
bool has_many_scales(const Node& node) { return find_attribute(node.attributes, "input0_scales") != nullptr; }

bool magnifies(const Node& node) {
  const AttributeReader given(node.attributes);
  return given.real("input0_scale", 0) * given.real("input1_scale", 0) >= given.real("output0_scale", 1);
}

struct Requirement {
  std::string_view ops;
  Test applies;
  int64_t version;
};

using enum DType;
constexpr auto requirements = std::to_array<Requirement>({
    {"ADD AVERAGE_POOL_2D CONCATENATION DEPTH_TO_SPACE DEQUANTIZE LOGISTIC MAX_POOL_2D MEAN MIRROR_PAD MUL PAD PADV2 "
     "RELU RELU6 "
     "MAXIMUM MINIMUM RESIZE_NEAREST_NEIGHBOR SOFTMAX SPACE_TO_DEPTH SPLIT_V STRIDED_SLICE SUB TANH TRANSPOSE",
     takes<int8>, 2},
    {"CONV_2D DEPTHWISE_CONV_2D", takes<int8>, 3},
    {"FULLY_CONNECTED", takes<int8>, 4},
    {"FILL", takes<boolean>, 2},
    {"GATHER STRIDED_SLICE TRANSPOSE", takes<boolean>, 3},
    {"GATHER_ND", takes<boolean>, 5},
    {"RANGE", takes<int64>, 2},
    {"ADD SUB", takes<int64>, 4},
    {"MUL", takes<int64>, 5},
    {"DEQUANTIZE", takes<float16>, 3},
    {"DEQUANTIZE", has_many_scales, 5},
    {"CAST", converts<uint32>, 2},
    {"CAST", converts<int8>, 3},
    {"CAST", converts<uint16>, 4},
    {"CAST", converts<float16, float64>, 5},
    {"DIV", broadcasts_many_axes, 2},
    {"SUB", broadcasts_many_axes, 3},
    {"PAD PADV2 STRIDED_SLICE TRANSPOSE", has_more_axes_than<4>, 4},
    {"TRANSPOSE", has_more_axes_than<5>, 6},
    {"TRANSPOSE", has_more_axes_than<6>, 8},
    {"BROADCAST_TO", always, 2},
    {"CONV_2D", has_groups, 6},
    {"DEPTHWISE_CONV_2D", is_dilated, 2},
    {"FULLY_CONNECTED", [](const Node& node) { return is_set(node, "keep_num_dims"); }, 5},
    {"GATHER", [](const Node& node) { return is_set(node, "batch_dims"); }, 5},
    {"MUL", magnifies, 3},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", [](const Node& node) { return is_set(node, "half_pixel_centers"); }, 3},
    // For its bias.
    {"TRANSPOSE_CONV", always, 3},
});

}  // namespace

int64_t version_of(const Node& node) {
  static const auto by_op = [] {
    std::map<std::string, std::vector<Requirement>> rows;
    for (const Requirement& row : requirements)
      for (const std::string& op : words_of(row.ops)) rows[op].push_back(row);
    return rows;
  }();
  int64_t version = 1;
  if (const auto found = by_op.find(node.op); found != by_op.end())
    for (const Requirement& row : found->second)
      if (row.applies(node)) version = std::max(version, row.version);
  return version;
}

}  // namespace nncv::tflite
