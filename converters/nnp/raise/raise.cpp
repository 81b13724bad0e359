#include "converters/nnp/raise/raise.h"

#include "converters/declarations.h"
#include "converters/lower.h"
#include "converters/nnp/raise/functions.h"
#include "converters/nnp/raise/integers.h"
#include "formats/images/pixel_convention.h"
#include "formats/nnp/nnp.h"
#include "formats/nnp/remainder.h"
#include "graph/names.h"
#include "graph/walk.h"
#include "passes/batch/batch_trace.h"
#include "passes/decompose/decompose.h"
#include "passes/empty_tensors.h"
#include "passes/fold_constants.h"
#include "passes/fuse/matcher.h"
#include "passes/ties.h"

namespace nncv::nnp {
namespace {

void require_fixed_axes(const Graph& core, const std::optional<Dim>& batch) {
  Diagnostics faults;
  for (const Value& input : core.inputs) {
    std::set<std::string> free;
    for (const Dim& size : input.shape())
      if (!size.is_constant() && size != batch) free.insert(size.text());
    if (free.empty()) continue;
    faults.emplace_back(Severity::error, code::needs_shape,
                        fmt::format("NNP has no free axis but the batch, and the input \"{0}\" is {1}; fix {2} with "
                                    "--shape {0}=SIZES or with --dim",
                                    input.name(), input.shape(), fmt::join(free, ", ")));
  }
  throw_errors(faults);
}

constexpr std::array<std::string_view, 5> layers_with_biases = {"Affine", "Convolution", "Deconvolution",
                                                                "DepthwiseConvolution", "DepthwiseDeconvolution"};

// An Add2 of a weight with one value for each channel becomes the bias of the layer before it.
std::optional<Node> with_bias(const Node& layer, const Matcher& graph) {
  const bool is_affine = layer.op == "Affine";
  if (!std::ranges::contains(layers_with_biases, layer.op) || layer.inputs.size() != 2) return std::nullopt;
  const Value& y = layer.outputs[0];
  const Node* sum = graph.follower(y, "Add2");
  if (sum == nullptr || !y.has_shape()) return std::nullopt;
  const Value bias = other_operand(*sum, y);
  const int64_t channel = is_affine ? y.rank() - 1 : 1;
  if (!bias.is_weight() || bias.shape() != replaced(Shape(y.rank(), 1), channel, y.dim(channel))) return std::nullopt;
  Node biased = layer;
  biased.inputs.push_back(Value::weight(bias.name(), bias.known()->reshaped({bias.known()->count()})));
  biased.outputs = sum->outputs;
  return biased;
}

Value as_float32(const Value& weight) {
  const Tensor& tensor = *weight.known();
  if (tensor.dtype() == DType::float32) return weight;
  for (const double value : tensor.reals())
    if (std::abs(value) > largest_exact_integer)
      fail(code::unsupported, "NNP cannot hold the constant \"{}\": its value {} is not exact as float32",
           weight.name(), value);
  return Value::weight(weight.name(), tensor.cast(DType::float32));
}

// To nnabla a slash opens a scope, and some other marks have meanings too.
std::string plain_name(std::string name) {
  const auto is_special = [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; };
  std::ranges::replace_if(name, is_special, '_');
  return name == "." ? "_" : name;
}

// Makes each weight float32, and gives it its final name. Returns the names of those that training must leave alone.
std::set<std::string> settle_weights(Graph& graph, bool keeps_names) {
  ValueMap<Value> settled;
  ValueSet untrained;
  for (Node& node : graph.nodes) {
    for (size_t k = 0; k < node.inputs.size(); ++k) {
      Value& input = node.inputs[k];
      if (!input.is_weight()) continue;
      const bool is_constant = input.name().empty() || input.dtype() != DType::float32;
      if (!settled.contains(input)) {
        const std::string name = input.name().empty() ? plain_name(node.name + "_" + node.op) : input.name();
        settled[input] = as_float32(Value::weight(keeps_names ? name : plain_name(name), *input.known()));
      }
      input = settled.at(input);
      if (is_constant || (node.op == "BatchNormalization" && k > 2)) untrained.insert(input);
    }
  }
  const ValueNames names(graph);
  std::set<std::string> untrained_names;
  for (const Value& weight : untrained) untrained_names.insert(names(weight));
  return untrained_names;
}

Diagnostics type_warnings(const Graph& core) {
  Values changed = concat(core.inputs, core.outputs);
  std::erase_if(changed, [](const Value& value) { return value.dtype() == DType::float32; });
  const auto computes_integers = [](const Node& node) {
    return is_integer(node.outputs[0].dtype()) && !node.outputs[0].elements();
  };
  if (changed.empty() && std::ranges::none_of(core.nodes, computes_integers)) return {};
  const std::string ports = changed.empty() ? "" : fmt::format("; so do {}", mapped(changed, &Value::name));
  return {{Severity::warning, code::type_mismatch,
           "NNP has no types: integers and booleans travel as float32, which is exact up to 2^24" + ports}};
}

Batch batch_in(const Graph& graph, const std::optional<Dim>& batch) {
  for (const Value& input : graph.inputs) {
    if (input.rank() == 0) continue;
    return batch ? Batch{input, 0, 1} : Batch{{}, 0, input.dim(0).value()};
  }
  return {{}, 0, 1};
}

}  // namespace

Model raise(const Graph& core, const Model& source, const RaiseOptions&) {
  const std::optional<Dim> batch = batch_symbol(core);
  require_fixed_axes(core, batch);
  const bool is_native = source.format == "nnp";
  const Graph settled = is_native ? core : with_ties_settled(core, largest_exact_integer);
  // nnabla's shapes are arguments, and its coarse functions want their weights ready.
  const Graph plain = decompose_for(
      with_constants_folded(settled), [&](const Node& node) { try_raising(node, batch); }, "NNP", skip_empty_work);

  if (!is_native) require_exact_integers(with_constants_folded(core));

  Model model{"nnp", as_functions(plain, batch)};
  prune(model.graph);
  model.graph = fused(std::move(model.graph), with_bias);
  const std::set<std::string> untrained = settle_weights(model.graph, is_native);
  if (is_native) {
    model.remainder = source.remainder;
    model.graph.weights = source.graph.weights;
  }
  if (stored_pixels(source.metadata).range == byte_range) model.metadata = {{no_image_normalization, "true"}};
  keep_raised(model, untrained);
  keep(model.graph, batch_in(model.graph, batch));

  // Some of nnabla's readers trust the declared shapes, so every variable gets its true one.
  const Translation lowered = lower(model);
  throw_errors(lowered.diagnostics);
  refresh_declarations(model, lowered);
  model.diagnostics = type_warnings(plain);
  return model;
}

}  // namespace nncv::nnp
