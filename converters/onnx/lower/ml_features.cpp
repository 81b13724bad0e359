// The ops of `ai.onnx.ml` that prepare features.
#include <cmath>

#include "converters/onnx/lower/families.h"
#include "graph/ops/lookup.h"

namespace nncv::onnx {
namespace {

using ops::listed_in;

Value floats(const Reals& values) { return constant(Tensor::of(DType::float32, {std::ssize(values)}, values)); }

Value as_rows(Lowering& op, const Value& x) { return op.flatten(x, x.rank() <= 1 ? 0 : 1); }

void extract_features(Lowering& op) {
  const Value x = op.input(0), indices = op.input(1);
  const Value rows = x.rank() == 1 ? as_rows(op, x) : x;
  op.become("Gather", {rows, op.reshape(indices, {product(indices.shape())})}, {{"axis", -1}});
}

void binarize(Lowering& op) {
  const Value x = op.input(0), compared = is_float(x.dtype()) ? x : op.cast(x, DType::float64);
  op.set_output(0, op.cast(op.binary("Greater", compared, op.real("threshold", 0)), x.dtype()));
}

// Each input is cut, or padded with zeros, to the width that is listed for it.
void join_features(Lowering& op) {
  const Ints widths = op.integers("inputdimensions");
  if (widths.empty() || widths.size() != op.inputs().size())
    fail(code::bad_attribute, "has {} inputdimensions for {} inputs", widths.size(), op.inputs().size());
  const Values parts = mapped(iota(0, std::ssize(widths)), [&](int64_t k) {
    const Value part = as_rows(op, op.cast(op.input(k), DType::float32));
    return part.dim(1) == widths[k] ? part : op.emit("Pad", {part, op.sizes({0, 0, 0, widths[k] - part.dim(1)})});
  });
  op.set_output(0, op.concat(parts, 1));
}

void impute(Lowering& op) {
  const Value x = op.input(0);
  const double real = op.real("replaced_value_float", 0);
  const Tensor whole = Tensor::list({op.integer("replaced_value_int64", 0)});
  const Value missing = is_float(x.dtype()) ? scalar(x.dtype(), real) : constant(whole.cast(x.dtype()));
  const Value is_missing =
      is_float(x.dtype()) && std::isnan(real) ? op.emit("IsNaN", {x}) : op.binary("Equal", x, missing);
  const Tensor imputed = listed_in(op, {"imputed_value_floats", "imputed_value_int64s"});
  op.set_output(0, op.where(is_missing, constant(imputed.cast(x.dtype())), x));
}

void normalize(Lowering& op) {
  const Value x = op.cast(op.input(0), DType::float32);
  const std::string norm = op.has("norm") ? op.one_of("norm", {"MAX", "L1", "L2"}) : "MAX";
  const Value divisor = op.reduce(norm == "MAX" ? "ReduceMax" : "Reduce" + norm, x, {-1}, true);
  op.set_output(0, op.div(x, op.where(op.cast(divisor, DType::boolean), divisor, 1.0)));
}

void scale(Lowering& op) {
  const Value x = op.cast(op.input(0), DType::float32);
  op.set_output(0, op.mul(op.sub(x, floats(op.reals("offset", {0}))), floats(op.reals("scale", {1}))));
}

Value looked_up(Lowering& op, const Value& x, const Tensor& keys, const Tensor& values, const Tensor& absent) {
  return op.emit("LabelEncoder", {x}, {{"keys_tensor", keys}, {"values_tensor", values}, {"default_tensor", absent}});
}

Tensor default_of(Lowering& op, DType dtype) {
  op.ignore({"default_string", "default_int64", "default_float"});
  if (op.has("default_tensor")) return op.tensor("default_tensor");
  if (dtype == DType::string) return Tensor::of(dtype, {1}, Texts{op.text("default_string", "_Unused")});
  if (is_float(dtype)) return Tensor::of(dtype, {1}, Reals{op.real("default_float", -0.0)});
  return Tensor::list({op.integer("default_int64", -1)}).cast(dtype);
}

// The input's type says which way the table is read.
void map_categories(Lowering& op, Tensor keys, Tensor values) {
  if (op.input(0).dtype() != DType::string) std::swap(keys, values);
  op.set_output(0, looked_up(op, op.input(0), keys, values, default_of(op, values.dtype())));
}

void encode_labels(Lowering& op) {
  if (op.version() < 2) {
    const Tensor classes = listed_in(op, {"classes_strings"});
    return map_categories(op, classes, Tensor::list(iota(0, classes.count())));
  }
  const Tensor keys = listed_in(op, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"});
  const Tensor values = listed_in(op, {"values_tensor", "values_strings", "values_int64s", "values_floats"});
  op.set_output(0, looked_up(op, op.input(0), keys, values, default_of(op, values.dtype())));
}

void encode_one_hot(Lowering& op) {
  const Tensor categories = listed_in(op, {"cats_strings", "cats_int64s"});
  const Tensor all = Tensor::list(iota(0, categories.count()));
  Value found = looked_up(op, op.cast(op.input(0), categories.dtype()), categories, all, Tensor::list({all.count()}));
  // Where an unknown category is an error, its index makes this fail.
  if (!op.flag("zeros", true)) found = op.emit("Gather", {constant(all), found});
  op.set_output(0, op.cast(op.binary("Equal", op.unsqueeze(found, {-1}), constant(all)), DType::float32));
}

}  // namespace

Rules ml_features() {
  return {
      {"ArrayFeatureExtractor", extract_features},
      {"Binarizer", binarize},
      {"CategoryMapper",
       [](Lowering& op) { map_categories(op, listed_in(op, {"cats_strings"}), listed_in(op, {"cats_int64s"})); }},
      {"FeatureVectorizer", join_features},
      {"Imputer", impute},
      {"LabelEncoder", encode_labels},
      {"Normalizer", normalize},
      {"OneHotEncoder", encode_one_hot},
      {"Scaler", scale},
  };
}

}  // namespace nncv::onnx
