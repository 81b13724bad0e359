// Arithmetic on complex numbers.
#include "converters/paddle/lower/complex.h"

#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Complex from_parts(Lowering& op) {
  const Shape shape = common_shape(op, {op.input("X"), op.input("Y")});
  return {op.expand(op.input("X"), shape), op.expand(op.input("Y"), shape)};
}

Complex as_complex(Lowering& op) { return from_pairs(op, op.input("X")); }
Complex conjugated(Lowering& op) { return conjugate(op, complex_input(op, "X")); }
Value as_real(Lowering& op) { return to_pairs(op, complex_input(op, "X")); }
Value real_part(Lowering& op) { return complex_input(op, "X").real; }
Value imaginary_part(Lowering& op) { return complex_input(op, "X").imaginary; }

Value phase(Lowering& op) {
  const Complex z = complex_input(op, "X");
  return angle_of(op, z.imaginary, z.real);
}

Value squared_magnitude(Emitter& op, const Complex& z) {
  return op.add(op.mul(z.real, z.real), op.mul(z.imaginary, z.imaginary));
}

Value magnitude(Lowering& op) { return op.emit("Sqrt", {squared_magnitude(op, complex_input(op, "X"))}); }

Complex complex_product(Emitter& op, const Complex& a, const Complex& b) {
  return {op.sub(op.mul(a.real, b.real), op.mul(a.imaginary, b.imaginary)),
          op.add(op.mul(a.real, b.imaginary), op.mul(a.imaginary, b.real))};
}

Complex complex_quotient(Emitter& op, const Complex& a, const Complex& b) {
  const Complex above = complex_product(op, a, conjugate(op, b));
  const Value below = squared_magnitude(op, b);
  return {op.div(above.real, below), op.div(above.imaginary, below)};
}

Complex complex_sum(Emitter& op, const Complex& a, const Complex& b) {
  return {op.add(a.real, b.real), op.add(a.imaginary, b.imaginary)};
}

Complex complex_difference(Emitter& op, const Complex& a, const Complex& b) {
  return {op.sub(a.real, b.real), op.sub(a.imaginary, b.imaginary)};
}

Definition complex_binary(std::string name, Complex (*function)(Emitter&, const Complex&, const Complex&)) {
  return {std::move(name), "X Y X.imag Y.imag", [function](Lowering& op) {
            if (op.integer("axis", -1) != -1) fail(code::unsupported, "an axis for complex numbers is not supported");
            set_complex_result(op, function(op, complex_input(op, "X"), complex_input(op, "Y")));
          }};
}

Complex complex_scale(Lowering& op) {
  const Complex z = complex_input(op, "X");
  const Value factor = Argument{op, "scale", {"ScaleTensor"}}.scalar(z.real.dtype(), 1);
  const double bias = op.real("bias", 0);
  return {
      op.flag("bias_after_scale", true) ? op.add(op.mul(z.real, factor), bias) : op.mul(op.add(z.real, bias), factor),
      op.mul(z.imaginary, factor)};
}

// A cast to real numbers keeps the real part.
void complex_cast(Lowering& op) {
  op.ignore({"in_dtype"});
  const Complex z = complex_input(op, "X");
  const DType dtype = dtype_of(op, "out_dtype", DType::float32);
  if (dtype == DType::boolean)
    return set_result(op, op.emit("Or", {op.cast(z.real, dtype), op.cast(z.imaginary, dtype)}));
  if (kind_of(dtype) != Kind::complex) return set_result(op, op.cast(z.real, dtype));
  set_complex_result(op, {op.cast(z.real, part_type(dtype)), op.cast(z.imaginary, part_type(dtype))});
}

}  // namespace

Complex complex_input(Lowering& op, const std::string& slot) {
  const Value real = op.input(slot), imaginary = op.optional_input(slot + ".imag");
  if (kind_of(real.dtype()) == Kind::complex) fail(code::unsupported, "complex inputs and weights are not supported");
  return {real, imaginary ? imaginary : op.full(real.shape(), real.dtype(), 0)};
}

void set_complex_result(Lowering& op, const Complex& z) {
  if (op.declared("Out.imag").empty())
    fail(code::unsupported, "a result that is not declared complex is not supported");
  op.set_output("Out", z.real);
  op.set_output("Out.imag", z.imaginary);
}

Definitions complex_parts() {
  return {
      {"angle", "X X.imag", result<phase>},
      {"as_complex", "X", complex_result<as_complex>},
      {"as_real", "X X.imag", result<as_real>},
      {"complex", "X Y", complex_result<from_parts>},
      {"conj", "X X.imag", complex_result<conjugated>},
      {"imag", "X X.imag", result<imaginary_part>},
      {"real", "X X.imag", result<real_part>},
  };
}

Definitions complex_arithmetic() {
  return {
      {"abs", "X X.imag", result<magnitude>},
      {"cast", "X X.imag", complex_cast},
      complex_binary("elementwise_add", complex_sum),
      complex_binary("elementwise_div", complex_quotient),
      complex_binary("elementwise_mul", complex_product),
      complex_binary("elementwise_sub", complex_difference),
      {"scale", "X ScaleTensor X.imag", complex_result<complex_scale>},
  };
}

}  // namespace nncv::paddle
