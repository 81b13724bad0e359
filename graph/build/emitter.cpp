#include "graph/build/emitter.h"

namespace nncv {
namespace {

// A 0 in a Reshape's target copies the input's size.
Shape with_axes_copied(const Value& x, Shape shape) {
  for (size_t axis = 0; x.has_shape() && axis < std::min(shape.size(), x.shape().size()); ++axis)
    if (!shape[axis].is_constant() && shape[axis] == x.shape()[axis]) shape[axis] = 0;
  return shape;
}

std::pair<Value, Value> typed(const Operand& a, const Operand& b) {
  const auto like = [](const Operand& operand, const Operand& other) {
    const double* number = std::get_if<double>(&operand);
    if (number == nullptr) return std::get<Value>(operand);
    const Value* model = std::get_if<Value>(&other);
    return scalar(model == nullptr ? DType::float32 : model->dtype(), *number);
  };
  return {like(a, b), like(b, a)};
}

}  // namespace

Value constant(Tensor tensor) { return Value::weight("", std::move(tensor)); }
Value constant(const Ints& integers) { return constant(Tensor::list(integers)); }
Value scalar(DType dtype, double value) { return constant(Tensor::scalar(dtype, value)); }

Value Emitter::emit(std::string_view op, Values inputs, Attributes attributes) {
  return emit_many(1, op, std::move(inputs), std::move(attributes)).front();
}

Values Emitter::emit_many(int64_t output_count, std::string_view op, Values inputs, Attributes attributes,
                          const Bodies& bodies) {
  try {
    return builder_.add({.dialect = {},
                         .op = std::string(op),
                         .inputs = std::move(inputs),
                         .outputs = Values(output_count),
                         .attributes = std::move(attributes),
                         .origin = origin_},
                        bodies);
  } catch (Error& error) {
    Diagnostic& fault = error.diagnostics.front();
    if (op != origin_.op && fault.origin.op.empty())
      fault.note = fmt::format("found in the {} that this op lowers to", op);
    throw;
  }
}

Body Emitter::body(std::string name, std::function<Values(Emitter&, const Values&)> make) {
  return {
      std::move(name), [this, make = std::move(make)](const std::vector<Type>& types) {
        Builder inner = builder_.nested();
        Emitter emitter(inner, origin_);
        return inner.finish(make(emitter, mapped(types, [&](const Type& type) { return inner.add_input("", type); })));
      }};
}

Value Emitter::binary(std::string_view op, const Operand& a, const Operand& b) {
  const auto [left, right] = typed(a, b);
  return emit(op, {left, right});
}

Value Emitter::where(const Value& condition, const Operand& a, const Operand& b) {
  const auto [left, right] = typed(a, b);
  return emit("Where", {condition, left, right});
}

Value Emitter::clip(const Value& x, double low, double high) {
  return emit("Clip", {x, scalar(x.dtype(), low), scalar(x.dtype(), high)});
}

Value Emitter::reduce(std::string_view op, const Value& x, const Ints& axes, bool keep_axes) {
  return axes.empty() ? x : emit(op, {x, constant(axes)}, {{"keepdims", keep_axes}});
}

Value Emitter::cast(const Value& x, DType dtype) { return x.dtype() == dtype ? x : emit("Cast", {x}, {{"to", dtype}}); }

std::optional<Ints> constant_target(const Value& x, const Shape& shape) {
  if (std::ranges::contains(shape, 0)) return std::nullopt;
  const Shape target = with_axes_copied(x, shape);
  const int64_t free = std::ranges::find_if_not(target, &Dim::is_constant) - target.begin();
  if (free == std::ssize(target)) return to_extents(target);
  // A -1 has no value where the other sizes multiply to 0.
  const bool is_inferable = x.has_shape() && product(shape) == product(x.shape()) && is_fixed(erased(target, free)) &&
                            !product(erased(shape, free)).may_be_zero();
  return is_inferable ? std::optional(to_extents(replaced(target, free, -1))) : std::nullopt;
}

Value Emitter::reshape(const Value& x, const Shape& shape) {
  if (x.type().shape == shape) return x;
  if (x.is_weight() && is_fixed(shape) && product(shape) == product(x.shape()))
    return Value::weight(x.name(), x.known()->reshaped(to_extents(shape)));
  if (const auto target = constant_target(x, shape)) return emit("Reshape", {x, constant(*target)});

  const Shape target = with_axes_copied(x, shape);
  const auto is_ambiguous = [&](int64_t axis) { return target[axis] == shape[axis] && shape[axis].may_be_zero(); };
  if (std::ranges::any_of(iota(0, std::ssize(shape)), is_ambiguous))
    return emit("Reshape", {x, sizes(shape)}, {{"allowzero", true}});
  return emit("Reshape", {x, sizes(target)});
}

Value Emitter::flatten(const Value& x, int64_t axis) {
  return reshape(x, {product(first(x.shape(), axis)), product(drop(x.shape(), axis))});
}

Value Emitter::squeeze(const Value& x, const Ints& axes) {
  return axes.empty() ? x : emit("Squeeze", {x, constant(axes)});
}
Value Emitter::unsqueeze(const Value& x, const Ints& axes) {
  return axes.empty() ? x : emit("Unsqueeze", {x, constant(axes)});
}

Value Emitter::transpose(const Value& x, const Ints& order) {
  return order == iota(0, x.has_shape() ? x.rank() : 0) ? x : emit("Transpose", {x}, {{"perm", order}});
}

Value Emitter::move_axis(const Value& x, int64_t from, int64_t to) {
  const int64_t axis = normalize_axis(from, x.rank());
  return transpose(x, inserted(erased(iota(0, x.rank()), axis), normalize_axis(to, x.rank()), axis));
}

Value Emitter::expand(const Value& x, const Shape& shape) {
  return x.type().shape == shape ? x : emit("Expand", {x, sizes(shape)});
}

Value Emitter::slice(const Value& x, int64_t axis, const Dim& start, const Dim& end, int64_t step) {
  return emit("Slice",
              {x, sizes({start}), sizes({end}), constant(Ints{axis}), step == 1 ? Value() : constant(Ints{step})});
}

Value Emitter::concat(const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : emit("Concat", parts, {{"axis", axis}});
}

Values Emitter::split(const Value& x, int64_t axis, const Shape& lengths) {
  return emit_many(std::ssize(lengths), "Split", {x, sizes(lengths)}, {{"axis", axis}});
}

Value Emitter::split_heads(const Value& x, const Dim& heads) {
  if (x.rank() != 3 || at_most(heads, 0) == Truth::yes)
    fail(code::shape_mismatch, "a tensor of shape {} cannot be split into {} heads", x.shape(), heads);
  return transpose(reshape(x, {x.dim(0), x.dim(1), heads, floor_div(x.dim(2), heads)}), {0, 2, 1, 3});
}

Value Emitter::join_heads(const Value& x) {
  return reshape(transpose(x, {0, 2, 1, 3}), {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Value Emitter::full(const Shape& shape, DType dtype, double value) {
  return emit("ConstantOfShape", {sizes(shape)}, {{"value", Tensor::scalar(dtype, value).reshaped({1})}});
}

Value Emitter::stack(const Values& parts, int64_t axis) {
  return concat(mapped(parts, [&](const Value& part) { return unsqueeze(part, {axis}); }), axis);
}

Value Emitter::gather(const Value& x, const Value& indices, int64_t axis) {
  return emit("Gather", {x, indices}, {{"axis", axis}});
}

Value Emitter::gather_elements(const Value& x, const Value& indices, int64_t axis) {
  return emit("GatherElements", {x, indices}, {{"axis", axis}});
}

Value Emitter::pick(const Value& x, int64_t axis, int64_t index) {
  return gather(x, scalar(DType::int64, static_cast<double>(index)), axis);
}

Value Emitter::flattened(const Value& x) {
  const bool has_size = x.type().is_fixed() || (x.has_shape() && x.rank() == 1);
  return has_size ? reshape(x, {product(x.shape())}) : emit("Reshape", {x, constant(Ints{-1})});
}

Value Emitter::aligned(const Value& x, int64_t axis, int64_t rank) {
  if (axis < 0 || axis + x.rank() > rank)
    fail(code::shape_mismatch, "the shape {} does not fit at axis {} of a tensor of rank {}", x.shape(), axis, rank);
  if (!x.is_weight()) return unsqueeze(x, iota(x.rank(), rank - axis));
  return reshape(x, nncv::concat(x.shape(), Shape(rank - axis - x.rank(), 1)));
}

Value Emitter::round_toward_zero(const Value& x) {
  return is_float(x.dtype()) ? where(binary("Less", x, 0.0), emit("Ceil", {x}), emit("Floor", {x})) : x;
}

// Adding a half first would round the float just below a half up.
Value Emitter::round_halves_away(const Value& x) {
  if (!is_float(x.dtype())) return x;
  const Value size = emit("Abs", {x}), whole = emit("Floor", {size});
  const Value goes_up = cast(binary("GreaterOrEqual", sub(size, whole), 0.5), x.dtype());
  return mul(emit("Sign", {x}), add(whole, goes_up));
}

Value Emitter::range(const Dim& count) {
  if (count.is_constant() && count.value() <= Value::small) return constant(iota(0, count.value()));
  return reshape(range(scalar(DType::int64, 0), number(count)), {count});
}

Value Emitter::sizes(const Shape& shape) {
  if (is_fixed(shape)) return constant(to_extents(shape));
  return concat(mapped(shape, [&](const Dim& dim) { return size(dim); }), 0);
}

Value Emitter::size(const Dim& dim) {
  if (dim.is_constant()) return constant(Ints{dim.value()});
  if (const auto axis = builder_.find_axis(dim))
    return emit("Gather", {emit("Shape", {axis->value}), constant(Ints{axis->index})});

  Value sum;
  for (const Term& term : dim.terms()) {
    Value product = term.coefficient == 1 && !term.factors.empty() ? Value() : size(term.coefficient);
    for (const auto& atom : term.factors) product = product ? mul(product, size(atom)) : size(atom);
    sum = sum ? add(sum, product) : product;
  }
  return sum;
}

Value Emitter::size(const std::shared_ptr<const Atom>& atom) {
  const Dim dim({Term{1, {atom}}});
  if (builder_.find_axis(dim)) return size(dim);
  if (atom->operands.empty()) fail(code::needs_shape, "a size that the data decides cannot be computed here");
  const Value a = size(atom->operands[0]), b = size(atom->operands[1]);
  // Div truncates, so a dividend that may be negative is first brought down to a multiple.
  if (atom->kind == Atom::Kind::floor_div)
    return div(atom->operands[0].bounds().low < 0 ? sub(a, binary("Mod", a, b)) : a, b);
  return where(binary(atom->kind == Atom::Kind::min ? "Less" : "Greater", a, b), a, b);
}

}  // namespace nncv
