#include "converters/torch/raise/scribe.h"
#include "graph/ops/properties.h"

namespace nncv::torch {
namespace {

Code indexed(const Code& x, int64_t axis, const Code& index) {
  return fill("{}[", {x}) + joined(concat(Codes(axis, ":"), {index})) + "]";
}

Code as_long(const Call& op, int64_t k) {
  return op.input(k).dtype() == DType::int64 ? op.x(k) : method(op.x(k), "long");
}

bool may_be_negative(const Call& op, const Value& indices) {
  if (indices.known() != nullptr)
    return std::ranges::any_of(indices.known()->integers(), [](int64_t index) { return index < 0; });
  const Node* source = op.scribe.writer(indices);
  return source == nullptr || (source->op != "TopK" && source->op != "ArgMax" && source->op != "ArgMin");
}

/// For the functions that do not count from the end.
Code places_along(const Call& op, int64_t axis) {
  return may_be_negative(op, op.input(1)) ? fill("{} % {}", {as_long(op, 1), op.size(axis)}) : as_long(op, 1);
}

/// Whether these are elements of an input or a weight, as they were.
bool is_handed_on(const Scribe& scribe, const Value& value) {
  const Node* node = scribe.writer(value);
  while (node != nullptr &&
         (has_trait(*node, Trait::reshapes) || node->op == "Cast" || node->op == "Slice" || node->op == "Expand"))
    node = scribe.writer(node->inputs[0]);
  return node == nullptr;
}

void gather(const Call& op) {
  const Value table = op.input(0), indices = op.input(1);
  const int64_t axis = op.integer("axis");
  if (indices.has_shape() && indices.rank() == 0 && op.scribe.numbers_of(indices))
    return op.give(indexed(op.x(), axis, op.number(1)));
  if (!table.is_weight() || table.rank() != 2 || axis != 0 || !is_float(table.dtype()) || table.name().empty() ||
      (indices.known() != nullptr && may_be_negative(op, indices)))
    return op.give(indexed(op.x(), axis, op.x(1)));
  const Codes sizes = numerals(table.extents());
  const Code layer = op.layer(
      {"nn.Embedding", "embedding", {{"num_embeddings", sizes[0]}, {"embedding_dim", sizes[1]}}}, {{"weight", table}});
  // The layer takes no index from the end. A caller's own tokens may stop it with an error, but not what the model
  // computes.
  const bool wraps = may_be_negative(op, indices) && !is_handed_on(op.scribe, indices);
  op.give(call(layer, {wraps ? fill("{} % {}", {op.x(1), sizes[0]}) : op.x(1)}));
}

void gather_by_tuples(const Call& op) {
  const int64_t batch_axes = op.integer("batch_dims");
  op.give(batch_axes == 0 ? fill("{}[{}.unbind(-1)]", {op.x(), op.x(1)})
                          : call("gather_in_batches", {op.x(), op.x(1), fmt::to_string(batch_axes)}));
}

void scatter_elements(const Call& op) {
  static const std::map<std::string, Code> reductions = {
      {"mul", R"("prod")"}, {"max", R"("amax")"}, {"min", R"("amin")"}};
  const std::string reduction = op.text("reduction");
  const Codes arguments = {op.dim(), places_along(op, op.integer("axis")), op.x(2)};
  if (reductions.contains(reduction))
    return op.give(method(op.x(), "scatter_reduce", concat(arguments, {reductions.at(reduction)})));
  op.give(method(op.x(), reduction == "add" ? "scatter_add" : "scatter", arguments));
}

void scatter_by_tuples(const Call& op) {
  const std::string reduction = op.text("reduction");
  require(reduction == "none" || reduction == "add", "a ScatterND that keeps products or extremes");
  // A tensor that was expanded shares its elements, and a copy of it must not.
  op.give(
      method(method(op.x(), "contiguous"), "index_put",
             {method(op.x(1), "unbind", {"-1"}), op.x(2), keyword("accumulate", truth(reduction == "add"), "False")}));
}

void compress(const Call& op) {
  const Code places = fill("{}.nonzero()[:, 0]", {op.x(1)});
  op.give(op.has("axis") ? indexed(op.x(), op.integer("axis"), places) : indexed(method(op.x(), "flatten"), 0, places));
}

void one_hot(const Call& op) {
  const Code depth = call("int", {op.number(1)}), places = op.temporary(as_long(op, 0), "places");
  const Code is_hot = fill("torch.where({} < 0, {} + {}, {})[..., None] == torch.arange({}, device=device)",
                           {places, places, depth, places, depth});
  op.give(method(fill("{}[({}).long()]", {op.x(2), is_hot}), "movedim", {"-1", fmt::to_string(op.integer("axis"))}));
}

void look_up(const Call& op) {
  require(has_torch_type(op.tensor("keys_tensor").dtype()), "keys that are text");
  const auto table = [&](std::string_view name) { return op.scribe.tensor_of(Value::weight("", op.tensor(name))); };
  op.give(
      call("look_up", {op.x(), table("keys_tensor"), table("values_tensor"), literal_of(op.tensor("default_tensor"))}));
}

void reverse_sequences(const Call& op) {
  const std::string_view pattern = op.integer("time_axis") == 0
                                       ? "reverse_sequences({}, {})"
                                       : "reverse_sequences({}.transpose(0, 1), {}).transpose(0, 1)";
  op.give(fill(pattern, {op.x(), op.x(1)}));
}

void keep_unique(const Call& op) {
  op.give_all(call("unique", {op.has("axis") ? op.x() : method(op.x(), "flatten"),
                              fmt::to_string(op.integer("axis", 0)), keyword("is_sorted", truth(op.flag("sorted")))}),
              4);
}

}  // namespace

CallRules indexing() {
  return {
      {"Compress", compress},
      {"Gather", gather},
      {"GatherElements",
       [](const Call& op) { op.give(method(op.x(), "gather", {op.dim(), places_along(op, op.integer("axis"))})); }},
      {"GatherND", gather_by_tuples},
      {"LabelEncoder", look_up},
      {"NonZero", [](const Call& op) { op.give(fill("{}.nonzero().T", {op.x()})); }},
      {"OneHot", one_hot},
      {"ReverseSequence", reverse_sequences},
      {"ScatterElements", scatter_elements},
      {"ScatterND", scatter_by_tuples},
      {"Unique", keep_unique},
  };
}

}  // namespace nncv::torch
