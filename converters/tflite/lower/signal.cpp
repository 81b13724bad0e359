// A complex tensor is one of floats, with a last axis for the two parts.
#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

Value spectrum(Lowering& op) {
  const Ints lengths = known(op, 1, 2).integers();
  const Value x = op.input(0);
  const auto along = [&](const Value& signal, int64_t k) {
    const Values inputs = {signal, scalar(DType::int64, static_cast<double>(lengths[k])),
                           scalar(DType::int64, static_cast<double>(x.rank() - 2 + k))};
    return op.emit("DFT", inputs, {{"onesided", k == 1}});
  };
  const Value rows = along(op.unsqueeze(x, {x.rank()}), 1);
  return lengths[0] == 1 && x.dim(-2) == 1 ? rows : along(rows, 0);
}

Value complex_input(const Lowering& op) {
  if (!op.flag("is_complex", false)) fail(code::type_mismatch, "the input is {}, and not complex", op.input(0).dtype());
  return op.input(0);
}

}  // namespace

Rules signal() {
  return {
      {"COMPLEX_ABS", computing([](Lowering& op) { return op.reduce("ReduceL2", complex_input(op), {-1}, false); })},
      {"IMAG", computing([](Lowering& op) { return op.pick(complex_input(op), -1, 1); })},
      {"REAL", computing([](Lowering& op) { return op.pick(complex_input(op), -1, 0); })},
      {"RFFT2D", computing(spectrum)},
  };
}

}  // namespace nncv::tflite
