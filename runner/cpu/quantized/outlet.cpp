#include "runner/cpu/quantized/outlet.h"

#include <cmath>

#include "passes/channels.h"

namespace nncv::cpu {

using SumKind = vector::SumSink::Kind;

Outlet::Outlet(SumKind kind, const Reals& scales, const Reals& shifts)
    : kind_(kind), columns_(std::ssize(scales)), scales_(listed<float>(scales)), shifts_(listed<float>(shifts)) {
  for (std::vector<float>* table : {&scales_, &shifts_}) table->resize(columns_ + vector::lane_count());
}

Outlet Outlet::for_sums(Compiler& compiler, const Value& sums, const Ints& order) {
  const Reals ones(sums.extents()[order.back()], 1);
  if (const Node* cast = compiler.only_reader(sums, "Cast");
      cast != nullptr && cast->outputs[0].dtype() == DType::float32) {
    compiler.absorb(*cast);
    Outlet outlet(SumKind::floats, ones, {});
    outlet.epilogue_.emplace(compiler, cast->outputs[0], Grid{order}, Epilogue::Ability::sink)
        .allocate(compiler, order);
    return outlet;
  }
  Outlet outlet(SumKind::integers, ones, {});
  outlet.y_ = compiler.output(sums, order);
  return outlet;
}

Outlet Outlet::for_floats(Compiler& compiler, const Value& floats, const Ints& order, const Reals& scales,
                          const Value& bias) {
  const Node* sum = bias ? nullptr : compiler.only_reader(floats, "Add");
  const auto added = sum != nullptr ? along_axis(other_input(*sum, floats), floats, order.back()) : std::nullopt;
  Reals shifts = bias ? bias.known()->reals() : added.value_or(Reals());
  const auto bytes = Quantizing::of(compiler, added ? sum->outputs[0] : floats);

  if (!bytes || !std::ranges::all_of(shifts, [](double shift) { return std::isfinite(shift); })) {
    Outlet outlet(SumKind::floats, scales, {});
    outlet.epilogue_.emplace(compiler, floats, Grid{order}, Epilogue::Ability::sink, bias).allocate(compiler, order);
    return outlet;
  }
  if (added) compiler.absorb(*sum);
  bytes->absorb(compiler);
  const auto in_steps = [&](double number) { return number / bytes->coding.scale; };
  return for_bytes(compiler, *bytes, order, mapped(scales, in_steps), mapped(shifts, in_steps));
}

Outlet Outlet::for_bytes(Compiler& compiler, const CodedValue& bytes, const Ints& order, const Reals& factors,
                         const Reals& shifts) {
  Outlet outlet(SumKind::bytes, factors, shifts);
  outlet.coding_ = bytes.coding;
  outlet.y_ = compiler.output(bytes.bytes, order);
  return outlet;
}

vector::SumSink Outlet::sink_at(int64_t row, int64_t column, const int32_t* offsets) const {
  vector::SumSink sink{.kind = kind_,
                       .offsets = offsets + column,
                       .scales = &scales_[column],
                       .shifts = &shifts_[column],
                       .coding = coding_};
  if (epilogue_) {
    sink.sink = epilogue_->target().sink.at(row, column);
  } else {
    sink.y = y_.data<uint8_t>() + (((row * columns_) + column) * size_of(y_.dtype));
    sink.stride = columns_;
  }
  return sink;
}

}  // namespace nncv::cpu
