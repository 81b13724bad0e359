#include "converters/tflite/runtimes.h"

#include "converters/lower.h"
#include "formats/io/words.h"
#include "formats/tflite/tflite.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

/// What a node's inputs and outputs are, with their shapes inferred.
struct Use : AttributeReader {
  const Node& node;
  std::vector<Type> inputs, outputs;

  [[nodiscard]] bool any(const std::function<bool(const Type&)>& test) const {
    return std::ranges::any_of(concat(inputs, outputs), test);
  }
  [[nodiscard]] DType dtype(size_t k) const { return k < inputs.size() ? inputs[k].dtype : DType::undefined; }
  [[nodiscard]] Dim size(size_t k, size_t axis) const { return inputs[k].shape.value_or(Shape()).at(axis); }
  [[nodiscard]] int64_t rank(size_t k) const {
    return k < inputs.size() ? std::ssize(inputs[k].shape.value_or(Shape())) : 0;
  }
};

struct Limit {
  /// Empty for all.
  std::string_view ops;
  bool (*is_broken)(const Use&);
  /// Completes "it has no CONV_2D ...".
  std::string_view what;
};

struct Runtime {
  std::string_view name, title, ops;
  std::vector<Limit> limits;
};

template <DType... dtypes>
bool takes_none_of(const Use& use) {
  return ((use.dtype(0) != dtypes) && ...);
}

template <DType... dtypes>
bool has_type(const Use& use) {
  return use.any([](const Type& type) { return ((type.dtype == dtypes) || ...); });
}

bool is_hybrid(const Use& use) {
  return is_integer(use.dtype(1)) && !use.outputs.empty() && is_float(use.outputs[0].dtype);
}

bool is_stored(const Value& value) { return value && value.is_weight(); }

bool misstates_its_multiplier(const Use& use) {
  return use.rank(0) == 4 && use.rank(1) == 4 && use.size(0, 3) * use.integer("depth_multiplier", 0) != use.size(1, 3);
}

Runtime micro() {
  using enum DType;
  return {
      "micro",
      "TFLite Micro",
      "ABS ADD ADD_N ARG_MAX ARG_MIN ASSIGN_VARIABLE AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND BROADCAST_ARGS "
      "BROADCAST_TO CALL_ONCE CAST CEIL CONCATENATION CONV_2D COS CUMSUM DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
      "DIV DYNAMIC_UPDATE_SLICE ELU EMBEDDING_LOOKUP EQUAL EXP EXPAND_DIMS FILL FLOOR FLOOR_DIV FLOOR_MOD "
      "FULLY_CONNECTED GATHER GATHER_ND GREATER GREATER_EQUAL HARD_SWISH IF L2_NORMALIZATION L2_POOL_2D LEAKY_RELU "
      "LESS LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN MINIMUM "
      "MIRROR_PAD MUL NEG NOT_EQUAL PACK PAD PADV2 PRELU QUANTIZE READ_VARIABLE REDUCE_ALL REDUCE_MAX REDUCE_MIN "
      "RELU RELU6 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 ROUND RSQRT SELECT_V2 SHAPE SIN SLICE "
      "SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE "
      "SUB SUM SVDF TANH TFLite_Detection_PostProcess TRANSPOSE TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM UNPACK "
      "VAR_HANDLE WHILE ZEROS_LIKE",
      {
          {"BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED SVDF TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM",
           is_hybrid, "of floats with integer weights"},
          {"EMBEDDING_LOOKUP", [](const Use& use) { return use.has("input1_scales"); }, "with a scale for each row"},
          {"DEQUANTIZE", [](const Use& use) { return use.has("input0_scales"); }, "with a scale for each channel"},
          {"FULLY_CONNECTED", [](const Use& use) { return use.dtype(1) == int4 && use.has("input1_scales"); },
           "of int4 with a scale for each channel"},
          {"QUANTIZE", [](const Use& use) { return is_float(use.dtype(0)) && has_type<uint8>(use); },
           "from floats to uint8"},
          {"CEIL COS EXP FLOOR FLOOR_DIV FLOOR_MOD LOG NEG ROUND SIN SQRT SQUARE", takes_none_of<float32>,
           "but for float32"},
          {"ADD_N ARG_MAX ARG_MIN CUMSUM DEPTH_TO_SPACE ELU GATHER GATHER_ND LOG_SOFTMAX MIRROR_PAD SPACE_TO_DEPTH",
           takes_none_of<float32, int8>, "but for float32 and int8"},
          {"ABS EXPAND_DIMS MEAN REDUCE_MAX REDUCE_MIN RELU RELU6 SUM TRANSPOSE", takes_none_of<float32, int8, int16>,
           "for this type"},
          {"SELECT_V2", [](const Use& use) { return use.dtype(1) == int32 || use.dtype(1) == boolean; },
           "for this type"},
          {"ADD ARG_MAX ARG_MIN CAST DIV GATHER GATHER_ND MUL PAD PADV2 SELECT_V2 SHAPE SLICE SPLIT SPLIT_V "
           "STRIDED_SLICE SUB UNPACK",
           has_type<int64>, "for int64"},
          {"ADD AVERAGE_POOL_2D CAST CONCATENATION CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED LOGISTIC MAX_POOL_2D MUL "
           "PAD RESIZE_BILINEAR SOFTMAX SUB TANH",
           has_type<uint8>, "for uint8"},
          {"", has_type<float16, bfloat16, float64, string>, "for this type"},
          {"BROADCAST_TO FILL",
           [](const Use& use) { return !is_stored(use.node.input(use.node.op == "FILL" ? 0 : 1)); },
           "to a shape that is computed"},
          {"DEPTHWISE_CONV_2D", misstates_its_multiplier, "whose depth_multiplier is not that of its shapes"},
          {"STRIDED_SLICE", [](const Use& use) { return use.has("offset"); }, "with offset"},
          {"TRANSPOSE", [](const Use& use) { return use.rank(0) > 5; }, "with more than 5 axes"},
          {"UNIDIRECTIONAL_SEQUENCE_LSTM",
           [](const Use& use) {
             return !use.node.input(1) || use.node.input(10) || use.node.input(16) || use.node.input(21);
           },
           "with coupled gates, peepholes, a projection or layer normalization"},
      }};
}

Runtime gpu_delegate() {
  using enum DType;
  return {
      "gpu",
      "LiteRT's GPU delegate",
      "ABS ADD ADD_N AVERAGE_POOL_2D BATCH_MATMUL CAST CONCATENATION CONV_2D COS CUMSUM Convolution2DTransposeBias "
      "DENSIFY DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE DIV ELU EQUAL EXP FLOOR FLOOR_DIV FLOOR_MOD "
      "FULLY_CONNECTED GATHER GELU GREATER GREATER_EQUAL HARD_SWISH LEAKY_RELU LESS LESS_EQUAL LOG LOGICAL_AND "
      "LOGISTIC LSTM MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG NOT_EQUAL ONE_HOT PACK PAD PADV2 POW PRELU "
      "QUANTIZE REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RESHAPE RESIZE_BILINEAR "
      "RESIZE_NEAREST_NEIGHBOR RSQRT SELECT SELECT_V2 SIGN SIN SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE "
      "SQUARED_DIFFERENCE STRIDED_SLICE SUB SUM TANH TILE TRANSPOSE TRANSPOSE_CONV UNPACK",
      {
          {"",
           [](const Use& use) {
             return use.any([](const Type& type) { return type.shape && type.shape->size() > 4; });
           },
           "with more than 4 axes"},
          {"", has_type<int64, float64, string>, "for this type"},
          {"GATHER", [](const Use& use) { return use.rank(1) != 1; }, "but with a list of indices"},
          {"MIRROR_PAD", [](const Use& use) { return use.text("mode") != "REFLECT"; }, "that repeats the edge"},
          {"SOFTMAX", [](const Use& use) { return use.real("beta", 0) != 1; }, "with a beta"},
          {"STRIDED_SLICE",
           [](const Use& use) {
             return use.has("ellipsis_mask") || use.has("new_axis_mask") || use.has("shrink_axis_mask");
           },
           "that adds or drops axes"},
      }};
}

std::optional<std::string> objection(const Runtime& runtime, const Use& use) {
  const auto lists_it = [&](std::string_view ops) { return std::ranges::contains(words_of(ops), use.node.op); };
  if (!lists_it(runtime.ops)) return "";
  for (const Limit& limit : runtime.limits)
    if ((limit.ops.empty() || lists_it(limit.ops)) && limit.is_broken(use)) return fmt::format(" {}", limit.what);
  const auto is_open = [](const Type& type) {
    return std::ranges::any_of(type.shape.value_or(Shape()), &Dim::depends_on_data);
  };
  if (std::ranges::none_of(use.inputs, is_open) && use.any(is_open)) return " whose shape depends on the data";
  return std::nullopt;
}

}  // namespace

Diagnostics blockers_on(std::string_view runtime_name, const Model& model) {
  const Runtime runtime = runtime_name == "micro" ? micro() : gpu_delegate();
  const Translation lowered = lower(model);
  const auto types_of = [&](const Values& values) {
    return mapped(values, [&](const Value& value) { return value ? inferred_type(lowered, value) : Type(); });
  };
  Diagnostics blockers;
  for (const Value& input : model.graph.inputs)
    if (!input.has_shape() || !is_fixed(drop(input.shape(), 1)))
      blockers.emplace_back(
          Severity::error, code::needs_shape,
          fmt::format(
              "{0} has no free axis but the batch, and the input \"{1}\" is {2}; fix them with --shape {1}=SIZES",
              runtime.title, input.name(), input.type()));
  if (runtime.name == "micro" && std::ranges::contains(model.metadata, outer_buffers))
    blockers.emplace_back(Severity::error, code::unsupported,
                          "TFLite Micro misreads weights that lie after the FlatBuffer; --simplify moves them in");
  for_each_node(model.graph, [&](const Node& node) {
    if (const auto why =
            objection(runtime, {AttributeReader(node.attributes), node, types_of(node.inputs), types_of(node.outputs)}))
      blockers.emplace_back(Severity::error, code::unsupported,
                            fmt::format("{} has no {}{}", runtime.title, node.op, *why), node.origin);
  });
  return blockers;
}

}  // namespace nncv::tflite
