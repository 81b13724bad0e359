#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

Value wide_indices(Lowering& op, int64_t k) { return op.cast(op.input(k), DType::int64); }

/// Numbers of under a byte are looked up as bytes.
Value table_at(Lowering& op, int64_t k) {
  return bits_of(op.input(k).dtype()) < 8 && is_integer(op.input(k).dtype()) ? op.cast(op.input(k), DType::int8)
                                                                             : op.input(k);
}

Value gathered(Lowering& op) {
  const Value x = table_at(op, 0), indices = op.input(1);
  const int64_t axis = op.axis("axis", x, 0), stated = op.integer("batch_dims", 0),
                batch = stated < 0 ? stated + indices.rank() : stated;
  if (batch == 0) return op.gather(x, bits_of(indices.dtype()) < 32 ? wide_indices(op, 1) : indices, axis);
  if (batch < 0 || batch > std::min(axis, indices.rank())) fail(code::bad_attribute, "batch_dims is {}", stated);
  const Value found =
      op.emit("GatherND", {op.move_axis(x, axis, batch), op.unsqueeze(wide_indices(op, 1), {indices.rank()})},
              {{"batch_dims", batch}});
  const int64_t rest = indices.rank() + axis - batch;
  return op.transpose(found, concat(concat(iota(0, batch), iota(indices.rank(), rest)),
                                    concat(iota(batch, indices.rank()), iota(rest, found.rank()))));
}

Value embedded(Lowering& op) {
  Value rows = op.gather(table_at(op, 1), op.input(0), 0);
  const auto how = input_quantization(op, 1);
  if (!how || !is_float(declared_dtype(op))) return rows;
  if (how->axis != 0 || !all_equal(how->zeros, 0))
    fail(code::unsupported, "a table with zero points, or with a scale for each column, is not supported");
  // Its kernel takes unsigned bytes for signed ones.
  const Value numbers = op.cast(op.cast(rows, DType::int8), DType::float32);
  if (how->scales.size() == 1) return op.mul(numbers, how->scales[0]);
  const Value scales =
      op.gather(constant(Tensor::of(DType::float32, {std::ssize(how->scales)}, how->scales)), op.input(0), 0);
  return op.mul(numbers, op.aligned(scales, 0, rows.rank()));
}

Value one_hot(Lowering& op) {
  const Value indices = wide_indices(op, 0),
              classes = op.range(scalar(DType::int64, 0), op.reshape(wide_indices(op, 1), {}));
  const int64_t rank = indices.rank() + 1, axis = normalize_axis(op.integer("axis", 0), rank);
  return op.where(op.binary("Equal", op.unsqueeze(indices, {axis}), op.aligned(classes, axis, rank)),
                  op.reshape(op.input(2), {}), op.reshape(op.input(3), {}));
}

Value filled(Emitter& op, const Value& shape, DType dtype, double value) {
  return op.emit("ConstantOfShape", {shape}, {{"value", Tensor::scalar(dtype, value).reshaped({1})}});
}

Value scattered(Lowering& op) {
  return op.emit("ScatterND", {filled(op, index_list(op, 2), op.input(1).dtype(), 0), wide_indices(op, 0), op.input(1)},
                 {{"reduction", "add"}});
}

Value sparse_to_dense(Lowering& op) {
  const Value given = wide_indices(op, 0), indices = given.rank() == 2 ? given : op.unsqueeze(op.flattened(given), {1});
  const Value dense = op.emit("Expand", {op.reshape(op.input(3), {}), index_list(op, 1)});
  return op.emit("ScatterND", {dense, indices, op.expand(op.input(2), {indices.dim(0)})});
}

// What has a negative id goes to one more row, which is cut off.
Value by_segments(Lowering& op, const Value& count, const std::string& reduction) {
  const Value x = op.input(0), ids = wide_indices(op, 1);
  const std::map<std::string, double> starts = {
      {"add", 0}, {"mul", 1}, {"max", lowest_of(x.dtype())}, {"min", highest_of(x.dtype())}};
  const Value shape = op.concat({op.add(count, 1.0), op.sizes(drop(x.shape(), ids.rank()))}, 0);
  const Value rows = op.unsqueeze(op.where(op.binary("Less", ids, 0.0), op.reshape(count, {}), ids), {ids.rank()});
  const Value all =
      op.emit("ScatterND", {filled(op, shape, x.dtype(), starts.at(reduction)), rows, x}, {{"reduction", reduction}});
  return op.slice(all, 0, 0, -1);
}

Rule unsorted_segments(const std::string& reduction) {
  return moving([=](Lowering& op) { return by_segments(op, index_list(op, 2), reduction); });
}

Value sorted_segments(Lowering& op) {
  return by_segments(
      op, op.add(op.reduce("ReduceMax", op.concat({index_list(op, 1), constant(Ints{-1})}, 0), {0}, true), 1.0), "add");
}

Value with_diagonal(Emitter& op, const Value& diagonal, const Dim& rows, const Dim& columns, const Operand& rest) {
  const Value is_on_it = op.binary("Equal", op.unsqueeze(op.range(rows), {1}), op.range(columns));
  const int64_t axis = diagonal.rank() - (diagonal.dim(-1) == columns ? 1 : 0);
  return op.where(is_on_it, op.unsqueeze(diagonal, {axis}), rest);
}

// The place is moved until the update fits.
Value updated(Lowering& op) {
  const Value x = op.input(0), update = ranked(op, 1, x.rank());
  const Value corner =
      op.binary("Min", op.binary("Max", index_list(op, 2), 0.0), op.sub(op.sizes(x.shape()), op.sizes(update.shape())));
  const Values coordinates = mapped(iota(0, x.rank()), [&](int64_t axis) {
    return op.expand(op.aligned(op.range(update.dim(axis)), axis, x.rank()), update.shape());
  });
  return op.emit("ScatterND", {x, op.add(op.stack(coordinates, x.rank()), corner), update});
}

void unique(Lowering& op) {
  ignore_quantization(op);
  const Values found = op.emit_many(3, "Unique", {op.input(0)}, {{"sorted", false}});
  op.set_outputs({found[0], op.cast(found[2], declared_dtype(op, 1))});
}

// The reader has put the table's keys and values in the place of its handle.
Value looked_up(Lowering& op) {
  return op.emit("LabelEncoder", {op.input(2)},
                 {{"keys_tensor", known(op, 0)},
                  {"values_tensor", known(op, 1)},
                  {"default_tensor", known(op, 3, 1).reshaped({1})}});
}

}  // namespace

Rules indexing() {
  return {
      {"DYNAMIC_UPDATE_SLICE", moving(updated)},
      {"EMBEDDING_LOOKUP", moving(embedded)},
      {"GATHER", moving(gathered)},
      {"GATHER_ND", moving([](Lowering& op) { return op.emit("GatherND", {op.input(0), wide_indices(op, 1)}); })},
      {"HASHTABLE_FIND", moving(looked_up)},
      {"HASHTABLE_SIZE", moving([](Lowering& op) { return op.emit("Shape", {op.emit("Unique", {op.input(0)})}); })},
      {"MATRIX_DIAG", computing([](Lowering& op) {
         return with_diagonal(op, real(op, 0), op.input(0).dim(-1), op.input(0).dim(-1), 0.0);
       })},
      {"MATRIX_SET_DIAG", moving([](Lowering& op) {
         return with_diagonal(op, op.input(1), op.input(0).dim(-2), op.input(0).dim(-1), op.input(0));
       })},
      {"ONE_HOT", moving(one_hot)},
      {"SCATTER_ND", computing(scattered)},
      {"SEGMENT_SUM", moving(sorted_segments)},
      {"SPARSE_TO_DENSE", moving(sparse_to_dense)},
      {"UNIQUE", unique},
      {"UNSORTED_SEGMENT_MAX", unsorted_segments("max")},
      {"UNSORTED_SEGMENT_MIN", unsorted_segments("min")},
      {"UNSORTED_SEGMENT_PROD", unsorted_segments("mul")},
      {"UNSORTED_SEGMENT_SUM", unsorted_segments("add")},
      {"WHERE", moving([](Lowering& op) { return op.transpose(op.emit("NonZero", {op.input(0)}), {1, 0}); })},
  };
}

}  // namespace nncv::tflite
