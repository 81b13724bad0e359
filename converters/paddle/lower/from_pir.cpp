#include "converters/paddle/lower/from_pir.h"

#include <ranges>

#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/families.h"
#include "formats/paddle/paddle.h"
#include "formats/paddle/pir.h"
#include "graph/base/tables.h"

namespace nncv::paddle {
namespace {

/// Where PIR differs from ProgramDesc. The order of operands is that of the slots in each op's Definition.
struct PirName {
  std::string_view pir, op;
  /// Pairs of attribute names: PIR's, then ProgramDesc's.
  std::string_view attributes = {};
};

constexpr auto renamed_ops = std::to_array<PirName>({
    {"add", "elementwise_add"},
    {"add_n", "sum"},
    {"addmm", "addmm", "alpha Alpha beta Beta"},
    {"all", "reduce_all", "axis dim keepdim keep_dim"},
    {"amax", "reduce_amax", "axis dim keepdim keep_dim"},
    {"amin", "reduce_amin", "axis dim keepdim keep_dim"},
    {"any", "reduce_any", "axis dim keepdim keep_dim"},
    {"arange", "range"},
    {"argmax", "arg_max"},
    {"argmin", "arg_min"},
    {"array_length", "lod_array_length"},
    {"array_read", "read_from_array"},
    {"array_to_tensor", "tensor_array_to_tensor"},
    {"array_write", "write_to_array"},
    {"batch_norm", "batch_norm", "data_format data_layout"},
    {"bicubic_interp", "bicubic_interp_v2", "data_format data_layout"},
    {"bilinear", "bilinear_tensor_product"},
    {"bilinear_interp", "bilinear_interp_v2", "data_format data_layout"},
    {"cast", "cast", "dtype out_dtype"},
    {"collect_fpn_proposals", "collect_fpn_proposals", "post_nms_topn post_nms_topN"},
    {"crop", "crop_tensor"},
    {"cross", "cross", "axis dim"},
    {"cross_entropy_with_softmax", "softmax_with_cross_entropy"},
    {"diag", "diag_v2"},
    {"divide", "elementwise_div"},
    {"dropout", "dropout", "mode dropout_implementation"},
    {"embedding", "lookup_table_v2", "sparse is_sparse"},
    {"expand", "expand_v2"},
    {"expand_as", "expand_as_v2"},
    {"flatten", "flatten_contiguous_range"},
    {"floor_divide", "elementwise_floordiv"},
    {"fmax", "elementwise_fmax"},
    {"fmin", "elementwise_fmin"},
    {"full", "fill_constant"},
    {"full_batch_size_like", "fill_constant_batch_size_like"},
    {"full_like", "fill_any_like"},
    {"full_with_tensor", "fill_constant"},
    {"gaussian", "gaussian_random"},
    {"generate_proposals", "generate_proposals_v2", "pre_nms_top_n pre_nms_topN post_nms_top_n post_nms_topN"},
    {"grid_sample", "grid_sampler"},
    {"group_norm", "group_norm", "data_format data_layout"},
    {"hardshrink", "hard_shrink"},
    {"hardsigmoid", "hard_sigmoid"},
    {"hardswish", "hard_swish"},
    {"hardtanh", "brelu"},
    {"heaviside", "elementwise_heaviside"},
    {"index_select", "index_select", "axis dim"},
    {"isfinite", "isfinite_v2"},
    {"isinf", "isinf_v2"},
    {"isnan", "isnan_v2"},
    {"leaky_relu", "leaky_relu", "negative_slope alpha"},
    {"linear_interp", "linear_interp_v2", "data_format data_layout"},
    {"lp_pool2d", "lp_pool2d", "kernel_size ksize"},
    {"matmul", "matmul_v2", "transpose_x trans_x transpose_y trans_y"},
    {"max", "reduce_max", "keepdim keep_dim"},
    {"max_pool2d_with_index", "max_pool2d_with_index", "kernel_size ksize"},
    {"max_pool3d_with_index", "max_pool3d_with_index", "kernel_size ksize"},
    {"maximum", "elementwise_max"},
    {"mean", "reduce_mean", "keepdim keep_dim"},
    {"memcpy", "assign"},
    {"memcpy_d2h", "assign"},
    {"memcpy_h2d", "assign"},
    {"min", "reduce_min", "keepdim keep_dim"},
    {"minimum", "elementwise_min"},
    {"mish", "mish", "lambda threshold"},
    {"multiply", "elementwise_mul"},
    {"nearest_interp", "nearest_interp_v2", "data_format data_layout"},
    {"nms", "nms", "threshold iou_threshold"},
    {"nonzero", "where_index"},
    {"numel", "size"},
    {"one_hot", "one_hot_v2"},
    {"pad3d", "pad3d", "pad_value value"},
    {"pool3d", "pool3d", "kernel_size ksize"},
    {"pow", "pow", "y factor"},
    {"prod", "reduce_prod", "keepdim keep_dim"},
    {"put_along_axis", "put_along_axis", "axis Axis include_self Include_self reduce Reduce"},
    {"remainder", "elementwise_mod"},
    {"repeat_interleave", "repeat_interleave", "axis dim repeats Repeats"},
    {"repeat_interleave_with_tensor_index", "repeat_interleave", "axis dim"},
    {"reshape", "reshape2"},
    {"sequence_conv", "sequence_conv",
     "context_length contextLength context_start contextStart context_stride contextStride "
     "padding_trainable paddingTrainable"},
    {"share_data", "assign"},
    {"slice_array_dense", "read_from_array"},
    {"softshrink", "softshrink", "threshold lambda"},
    {"squeeze", "squeeze2"},
    {"subtract", "elementwise_sub"},
    {"sum", "reduce_sum", "keepdim keep_dim dtype out_dtype"},
    {"take_along_axis", "take_along_axis", "axis Axis"},
    {"topk", "top_k_v2"},
    {"transpose", "transpose2", "perm axis"},
    {"trilinear_interp", "trilinear_interp_v2", "data_format data_layout"},
    {"uniform", "uniform_random"},
    {"unpool", "unpool", "padding paddings"},
    {"unsqueeze", "unsqueeze2"},
});

PirName name_of_pir_op(std::string_view pir) {
  const auto* const found = std::ranges::find(renamed_ops, pir, &PirName::pir);
  return found == renamed_ops.end() ? PirName{pir, pir} : *found;
}

class Respeller {
 public:
  Graph respell(const Graph& stored) {
    Graph graph{stored.name, stored.inputs, stored.outputs};
    for (const Node& node : stored.nodes)
      if (node.dialect == "builtin" && node.op == "split" && node.inputs.size() == 1)
        lists_[node.inputs[0]] = node.outputs;
    for (const Node& node : stored.nodes) append(node, graph.nodes);
    return graph;
  }

 private:
  void append(const Node& stored, std::vector<Node>& nodes) {
    if (stored.dialect == "builtin" && stored.op == "combine" && stored.outputs.size() == 1) {
      lists_[stored.outputs[0]] = stored.inputs;
      return;
    }
    if (stored.dialect == "builtin" && stored.op == "split" && stored.inputs.size() == 1) {
      for (const auto& [item, output] : std::views::zip(items_of(stored.inputs[0]), stored.outputs))
        if (item != output) nodes.push_back(assignment(item, output, stored.origin));
      return;
    }
    const bool is_in_place = stored.op.ends_with('_');
    const std::string name = stored.op.substr(0, stored.op.size() - (is_in_place ? 1 : 0));
    const PirName naming = name_of_pir_op(name);
    const Definition* definition = stored.dialect == "pd_op" ? find_definition(std::string(naming.op)) : nullptr;
    nodes.push_back(definition == nullptr ? with_lists_dissolved(stored) : with_slots(stored, *definition, naming));

    const Value changed = stored.input(name == "assign_out" ? 1 : 0);
    if (definition != nullptr && stored.subgraphs.empty() && pir::works_in_place(stored) && changed &&
        !stored.outputs.empty())
      nodes.push_back(assignment(stored.outputs[0], changed, stored.origin));
  }

  [[nodiscard]] Node with_lists_dissolved(Node node) const {
    for (Values* values : {&node.inputs, &node.outputs})
      for (const Value& value : std::exchange(*values, {})) *values = concat(*values, items_of(value));
    return node;
  }

  Node with_slots(const Node& stored, const Definition& definition, const PirName& naming) {
    Node node{std::string(dialect), definition.op, {}, {}, stored.attributes};
    node.origin = stored.origin;
    node.version = paddle_3;
    const Texts renames = words_of(std::string(naming.attributes));
    for (Attribute& attribute : node.attributes)
      for (size_t k = 0; k < renames.size(); k += 2)
        if (attribute.name == renames[k]) attribute.name = renames[k + 1];
    for (const Subgraph& region : stored.subgraphs)
      node.subgraphs.emplace_back(region.name, std::make_shared<Graph>(respell(*region.graph)));

    if (node.op == "while" || node.op == "if" || node.op == "select_input") {
      add_input(node, definition.input_slots()[0], first(stored.inputs, 1));
      add_input(node, "X", drop(stored.inputs, 1));
      add_output(node, "Out", stored.outputs);
      return node;
    }
    const auto slot = [](const Texts& slots, size_t k) { return k < slots.size() ? slots[k] : fmt::to_string(k); };
    for (size_t k = 0; k < stored.inputs.size(); ++k)
      add_input(node, slot(definition.input_slots(), k), items_of(stored.inputs[k]));
    for (size_t k = 0; k < stored.outputs.size(); ++k)
      add_output(node, slot(definition.output_slots(), k), items_of(stored.outputs[k]));
    return node;
  }

  [[nodiscard]] Values items_of(const Value& value) const {
    if (!value) return {};
    return lists_.contains(value) ? lists_.at(value) : Values{value};
  }

  /// The tensors that each list is combined from, or split into.
  ValueMap<Values> lists_;
};

}  // namespace

Graph respell_pir(const Graph& graph) { return Respeller().respell(graph); }

// Several of PIR's ops are read as `assign`, which it has too.
void rename_for_pir(Node& node) {
  const auto* const naming = std::ranges::find(renamed_ops, node.op, &PirName::op);
  if (naming == renamed_ops.end() || node.op == "assign") return;
  node.op = naming->pir;
  const Texts renames = words_of(std::string(naming->attributes));
  for (Attribute& attribute : node.attributes)
    for (size_t k = 0; k < renames.size(); k += 2)
      if (attribute.name == renames[k + 1]) attribute.name = renames[k];
}

Texts pir_names(const Texts& ops) {
  std::set<std::string> names(ops.begin(), ops.end());
  names.erase("undefined");
  for (const PirName& naming : renamed_ops) names.erase(std::string(naming.op));
  for (const PirName& naming : renamed_ops) names.emplace(naming.pir);
  names.emplace("assign");
  return {names.begin(), names.end()};
}

}  // namespace nncv::paddle
