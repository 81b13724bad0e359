// Functions that combine, rank or accumulate the elements along axes.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

Value reduced(Call& op, const char* core) {
  const Value x = op.input(0);
  return op.reduce(core, x, op.axes("axes", x), op.flag("keep_dims"));
}

OpRule over_axes(std::string function, const char* core) {
  return rule(std::move(function), [=](Call& op) { return reduced(op, core); });
}

OpRule over_all(const char* function) {
  return rule(function, [=](Call& op) { return op.reduce(function, op.input(0), iota(0, op.input(0).rank()), false); });
}

// The outputs of Max, Min and Sort.
Values values_or_indices(Call& op, const Value& values, const Value& indices) {
  op.ignore({"with_index"});
  return op.flag("only_index") ? Values{indices} : Values{values, indices};
}

// Over several axes, the index runs over all of them.
OpRule extremum(std::string function, const char* reduction, const char* search) {
  return rule(std::move(function), [=](Call& op) {
    const Value x = op.input(0), values = reduced(op, reduction);
    if (!op.flag("with_index") && !op.flag("only_index")) return Values{values};
    const Ints axes = op.axes("axes", x), kept = other_axes(x, axes);
    const Value rows = op.reshape(op.transpose(x, concat(kept, axes)),
                                  concat(picked(x.shape(), kept), {product(picked(x.shape(), axes))}));
    const Value indices = op.emit(search, {rows}, {{"axis", -1}, {"keepdims", 0}});
    return values_or_indices(op, values, op.reshape(indices, values.shape()));
  });
}

OpRule accumulating(const char* function) {
  return rule(function, [=](Call& op) {
    const Value x = op.input(0), axis = op.number(op.axis("axis", x), DType::int64);
    return op.emit(function, {x, axis}, {{"exclusive", op.flag("exclusive")}, {"reverse", op.flag("reverse")}});
  });
}

Value norm(Call& op, bool keeps_axes) {
  const Value x = op.input(0);
  const Ints axes = op.axes("axes", x);
  const double p = op.real("p");
  if (!(p >= 1)) fail(code::bad_attribute, "the argument \"p\" is {}, but must be at least 1", p);
  if (!axes.empty() && (p == 1 || p == 2)) return op.reduce(p == 1 ? "ReduceL1" : "ReduceL2", x, axes, keeps_axes);
  return op.binary("Pow", op.reduce("ReduceSum", op.binary("Pow", op.emit("Abs", {x}), p), axes, keeps_axes), 1 / p);
}

Value norm_normalization(Call& op) {
  op.ignore({"eps"});  // As nnabla's kernel does.
  return op.div(op.input(0), norm(op, true));
}

Values sort(Call& op) {
  const Value x = op.input(0);
  const int64_t axis = op.axis("axis", x);
  const Values sorted =
      op.emit_many(2, "TopK", {x, op.sizes({x.dim(axis)})}, {{"axis", axis}, {"largest", op.flag("reverse")}});
  return values_or_indices(op, sorted[0], sorted[1]);
}

// Each sample is one row. Unless it is reduced, the chosen elements stay in their places among zeros.
Values top_k_data(Call& op) {
  op.ignore({"with_index"});
  const Value x = op.input(0);
  const int64_t base_axis = op.axis("base_axis", x), k = op.positive("k");
  const Value rows = op.flatten(x, base_axis), keys = op.flag("abs") ? op.emit("Abs", {rows}) : rows;
  const Value indices = op.emit_many(2, "TopK", {keys, constant(Ints{k})}, {{"largest", op.flag("largest")}})[1];
  const Value chosen = op.emit("GatherElements", {rows, indices}, {{"axis", 1}});
  const Shape shape = concat(first(x.shape(), base_axis), {k});
  if (op.flag("reduce")) return {op.reshape(chosen, shape), op.reshape(indices, shape)};
  const Value zeros = op.full(rows.shape(), DType::float32, 0);
  return {op.reshape(op.emit("ScatterElements", {zeros, indices, chosen}, {{"axis", 1}}), x.shape()),
          op.reshape(indices, shape)};
}

// A value's place is the number of elements before it.
Value search_sorted(Call& op) {
  const Value sequence = op.unsqueeze(op.input(0), {-2}), values = op.unsqueeze(op.input(1), {-1});
  const Value precedes = op.binary(op.flag("right") ? "LessOrEqual" : "Less", sequence, values);
  return op.reduce("ReduceSum", op.cast(precedes, DType::float32), {-1}, false);
}

}  // namespace

Rules reduction() {
  return {
      over_axes("Mean", "ReduceMean"),
      over_axes("Prod", "ReduceProd"),
      over_axes("Sum", "ReduceSum"),
      over_all("ReduceMean"),
      over_all("ReduceSum"),
      extremum("Max", "ReduceMax", "ArgMax"),
      extremum("Min", "ReduceMin", "ArgMin"),
      accumulating("CumProd"),
      accumulating("CumSum"),
      rule("Norm", [](Call& op) { return norm(op, op.flag("keep_dims")); }),
      rule("NormNormalization", norm_normalization),
      rule("SearchSorted", search_sorted),
      rule("Sort", sort),
      rule("TopKData", top_k_data),
  };
}

}  // namespace nncv::nnp
