#include "converters/paddle/lower/lower.h"

#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/from_pir.h"
#include "converters/paddle/lower/rewrites.h"
#include "formats/paddle/paddle.h"

namespace nncv::paddle {
namespace {

const std::map<std::string, Definition>& definitions() {
  static const auto table = [] {
    std::map<std::string, Definition> by_op;
    for (const auto family :
         {activations,   arithmetic, arrays,     boxes,      comparisons,  complex_parts,  control_flow,
          convolution,   creation,   decoding,   exchange,   indexing,     layout,         matrix,
          normalization, pooling,    priors,     proposals,  quantization, random_numbers, ranking,
          recurrent,     reduction,  regions,    resampling, reshaping,    sequences,      shifts,
          signals,       slicing,    statistics, suppression})
      for (const Definition& definition : family()) by_op[definition.op] = definition;
    return by_op;
  }();
  return table;
}

bool is_off(const Attribute& attribute) {
  const std::vector<Attribute::Content> offs = {0, 0.0, "", Ints{}, Ints{0}};
  return std::ranges::contains(offs, attribute.content);
}

// These say how to train an op, where to run it, or how it might be quantized.
void ignore_bookkeeping(const Lowering& op) {
  op.ignore({"op_callstack", "op_device", "op_namescope", "op_role", "op_role_var", "struct_name", "stop_gradient",
             "persistable", "is_test", "inplace", "skip_eager_deletion_vars"});
  op.ignore({"place", "place_type", "force_cpu", "use_cudnn", "use_mkldnn", "use_onednn", "mkldnn_data_type",
             "onednn_data_type", "exhaustive_search", "use_addto", "workspace_size_MB", "x_data_format",
             "y_data_format"});
  op.ignore({"with_quant_attr", "use_quantizer", "force_fp32_output", "out_threshold", "quantization_type",
             "skip_quant", "bit_length", "activation_bits", "weight_bits", "Scale_in", "Scale_in_eltwise", "Scale_out",
             "Scale_weights", "Scale_x", "Scale_y", "scale_out", "scale_x", "scale_y", "fuse_brelu_threshold"});
  for (const Attribute& attribute : op.unread()) {
    // Quantization tools note each tensor's range, as in "Input0_threshold".
    if ((is_off(attribute) && attribute.name.starts_with("fuse")) || attribute.name.ends_with("0_threshold"))
      op.ignore({attribute.name});
  }
}

bool is_imaginary(const Slot& slot) { return slot.name.ends_with(".imag"); }

void apply(const Definition& definition, Lowering& op) {
  const Texts known = definition.input_slots();
  for (const Slot& slot : op.node().input_slots)
    if (slot.count > 0 && !std::ranges::contains(known, slot.name))
      fail(code::unsupported, "the input {} is not supported", is_imaginary(slot) ? "of complex numbers" : slot.name);
  definition.lower(op);
  ignore_bookkeeping(op);
}

}  // namespace

Texts Definition::input_slots() const { return words_of(slots.substr(0, slots.find("->"))); }

Texts Definition::output_slots() const {
  return slots.contains("->") ? words_of(slots.substr(slots.find("->") + 2)) : Texts{"Out"};
}

const Definition* find_definition(const std::string& op) {
  const auto found = definitions().find(op);
  return found == definitions().end() ? nullptr : &found->second;
}

const Definition* find_complex_definition(const std::string& op) {
  static const Definitions table = concat(concat(complex_arithmetic(), complex_parts()), signals());
  const auto found = std::ranges::find(table, op, &Definition::op);
  return found == table.end() ? nullptr : &*found;
}

Graph prepare(const Model& model) {
  const Graph graph = model.format == "pir" ? respell_pir(model.graph) : restructure_blocks(model.graph);
  return with_explicit_state(with_quantizers_paired(with_complex_values_split(graph)));
}

Rule find_rule(const Model&, const Node& node) {
  const Definition* definition = node.dialect == dialect ? find_definition(node.op) : nullptr;
  if (definition != nullptr && std::ranges::any_of(concat(node.input_slots, node.output_slots), is_imaginary))
    if (const Definition* on_parts = find_complex_definition(node.op)) definition = on_parts;
  return definition == nullptr ? Rule() : [definition](Lowering& op) { apply(*definition, op); };
}

// Some definitions serve only PIR, or only the forms that blocks are given.
Texts lowered_ops() {
  std::set<std::string> names = {"conditional_block"};
  for (const auto& [op, definition] : definitions()) names.insert(op);
  for (const auto* op :
       {"array_pop", "assign_out", "baddbmm", "bitwise_left_shift", "bitwise_right_shift", "create_array",
        "full_int_array", "if", "interp_antialias", "lp_pool2d", "masked_fill", "median", "set_value_with_tensor",
        "shape64", "split_with_num", "swiglu", "tril", "triu", "undefined"})
    names.erase(op);
  return {names.begin(), names.end()};
}

Texts lowered_pir_ops() {
  Texts names = mapped(definitions(), [](const auto& entry) { return entry.first; });
  for (const Definition& definition : exchange()) std::erase(names, definition.op);
  return pir_names(names);
}

}  // namespace nncv::paddle
