// Ops that make a tensor, or give one another shape.
#include "converters/torch/raise/scribe.h"

namespace nncv::torch {
namespace {

/// Sizes as separate arguments, or else as one.
Code sizes_in(const Call& op, int64_t k) {
  if (!op.input(k).type().is_fixed()) return method(op.x(k), "tolist");
  const Codes sizes = op.numbers(k);
  return sizes.empty() ? "()" : joined(sizes);
}

/// A Reshape that only joins or parts neighbouring axes says so, and then fits any other sizes too.
std::optional<Code> joining_or_parting(const Call& op) {
  const Shape from = op.input(0).shape(), to = op.output().shape();
  const int64_t most = std::min(std::ssize(from), std::ssize(to)) - 1;
  int64_t before = 0, after = 0;
  while (before < most && from[before] == to[before]) ++before;
  while (before + after < most && from[from.size() - 1 - after] == to[to.size() - 1 - after]) ++after;
  if (most < 0 || before + after < most || from.size() == to.size()) return std::nullopt;
  if (from.size() > to.size())
    return method(op.x(), "flatten",
                  {before + after == 0 ? "" : fmt::to_string(before), after == 0 ? "" : fmt::to_string(-1 - after)});

  const Shape parts = first(drop(to, before), std::ssize(to) - before - after);
  if (std::ranges::count(parts, false, &Dim::is_constant) > 1 || std::ranges::contains(parts, 0)) return std::nullopt;
  return method(
      op.x(), "unflatten",
      {op.dim(before), tuple(mapped(parts, [](const Dim& size) { return size.is_constant() ? size.text() : "-1"; }))});
}

void reshape(const Call& op) {
  const bool has_ranks = op.input(0).has_shape() && op.output().has_shape();
  if (const auto plain = has_ranks ? joining_or_parting(op) : std::nullopt) return op.give(*plain);
  const bool keeps_zeros = op.flag("allowzero");
  if (!op.scribe.numbers_of(op.input(1)) && !keeps_zeros) return op.give(call("reshape_by", {op.x(), op.x(1)}));
  if (keeps_zeros) return op.give(method(op.x(), "reshape", {sizes_in(op, 1)}));
  Codes sizes = op.numbers(1);
  for (const auto [axis, size] : std::views::enumerate(sizes))
    if (size == "0") size = op.size(axis);
  op.give(method(op.x(), "reshape", sizes.empty() ? Codes{"()"} : sizes));
}

void flatten(const Call& op) {
  const int64_t axis = op.integer("axis"), rank = op.input(0).rank();
  if (axis == 0 || axis == rank)
    return op.give(method(op.x(), "reshape", axis == 0 ? Codes{"1", "-1"} : Codes{"-1", "1"}));
  const Code columns = axis < rank - 1 ? method(op.x(), "flatten", {fmt::to_string(axis)}) : op.x();
  op.give(axis > 1 ? method(columns, "flatten", {"0", fmt::to_string(axis - 1)}) : columns);
}

void squeeze(const Call& op) { op.give(method(op.x(), "squeeze", op.input(1) ? op.numbers(1) : Codes())); }

void unsqueeze(const Call& op) {
  if (product(op.input(1).extents()) == 1) return op.give(method(op.x(), "unsqueeze", {op.number(1)}));
  const Ints axes = normalize_axes(op.known(1).integers(), op.output().rank());
  const Codes index = mapped(iota(0, axes.empty() ? 0 : std::ranges::max(axes) + 1),
                             [&](int64_t axis) { return Code(std::ranges::contains(axes, axis) ? "None" : ":"); });
  op.give(index.empty() ? op.x() : fill("{}[", {op.x()}) + joined(index) + "]");
}

void transpose(const Call& op) {
  const Ints order = op.integers("perm");
  Ints moved = iota(0, std::ssize(order));
  std::erase_if(moved, [&](int64_t axis) { return order[axis] == axis; });
  if (moved.empty()) return op.give(op.x());
  op.give(order.size() == 2 ? fill("{}.T", {op.x()})
                            : method(op.x(), moved.size() == 2 ? "transpose" : "permute",
                                     numerals(moved.size() == 2 ? moved : order)));
}

// Either side may have the 1 that is repeated.
void expand(const Call& op) {
  const Value x = op.input(0);
  const auto general = [&](const Code& sizes) {
    op.give(method(op.x(), "expand", {call("torch.broadcast_shapes", {fill("{}.shape", {op.x()}), sizes})}));
  };
  if (!x.has_shape() || !op.input(1).type().is_fixed()) return general(method(op.x(1), "tolist"));
  const Codes given = op.numbers(1);
  const auto elements = op.input(1).elements();
  Codes sizes = concat(Codes(std::max<int64_t>(x.rank() - std::ssize(given), 0), "1"), given);
  for (int64_t back = 1; back <= x.rank(); ++back) {
    Code& size = sizes[sizes.size() - back];
    const Dim& own = x.dim(-back);
    if (own == 1) continue;
    if (size != "1" && !own.is_constant() && !(elements && (*elements)[elements->size() - back] == own))
      return general(tuple(given));
    size = "-1";
  }
  op.give(sizes.empty() ? op.x() : method(op.x(), "expand", sizes));
}

void concatenate(const Call& op) {
  const Codes parts = mapped(iota(0, std::ssize(op.node().inputs)), [&](int64_t k) { return op.x(k); });
  op.give(call("torch.cat", {list(parts), keyword("dim", op.dim(), "0")}));
}

void split(const Call& op) {
  const int64_t count = std::ssize(op.node().outputs);
  const Code axis = keyword("dim", op.dim(), "0");
  const Dim size = op.input(0).dim(op.integer("axis"));
  const auto is_even_part = [&](const Value& part) {
    return part && part.dim(op.integer("axis")) * count == size && size != 0;
  };
  if (std::ranges::all_of(op.node().outputs, is_even_part) || !op.input(1))
    return op.give_all(method(op.x(), "chunk", {fmt::to_string(count), axis}), count);
  op.give_all(method(op.x(), "split", {list(op.numbers(1)), axis}), count);
}

Code slice_of(const Code& start, Code end, const Code& step) {
  constexpr size_t digits_of_endless = 10;
  if (end.size() >= digits_of_endless && std::ranges::all_of(end, ::isdigit)) end.clear();
  return fmt::format("{}:{}{}", start == "0" ? "" : start, end, step == "1" ? "" : ":" + step);
}

// PyTorch steps only forwards, so an axis is flipped first, where place k becomes -1 - k.
void slice(const Call& op) {
  Codes starts = op.numbers(1), ends = op.numbers(2);
  const Ints axes =
      op.input(3) ? normalize_axes(op.known(3).integers(), op.input(0).rank()) : iota(0, std::ssize(starts));
  const Ints steps = op.input(4) ? op.known(4).integers() : Ints(starts.size(), 1);
  Codes index(op.input(0).rank(), ":"), flipped;
  for (const auto [k, axis] : std::views::enumerate(axes)) {
    if (steps[k] < 0) {
      const int64_t start = op.known(1).integers()[k];
      require(start >= -1 || -start <= op.input(0).dim(axis).bounds().low,
              "a backward slice that may start before its axis");
      flipped.push_back(fmt::to_string(axis));
      starts[k] = fmt::to_string(start > INT32_MAX ? 0 : -1 - start);
      ends[k] = fmt::to_string(-1 - op.known(2).integers()[k]);
    }
    index[axis] =
        slice_of(starts[k], ends[k],
                 fmt::to_string(std::min<int64_t>(std::abs(std::max<int64_t>(steps[k], -INT32_MAX)), INT32_MAX)));
  }
  const Code x = flipped.empty() ? op.x() : method(op.x(), "flip", flipped);
  while (!index.empty() && index.back() == ":") index.pop_back();
  if (std::ssize(index) == op.input(0).rank() && index.size() > 2 &&
      std::ranges::count(index, ":") + 1 == std::ssize(index))
    index = {"...", index.back()};
  op.give(index.empty() ? x : fill("{}[", {x}) + joined(index) + "]");
}

void pad(const Call& op) {
  static const std::map<std::string, std::string> modes = {
      {"edge", "replicate"}, {"reflect", "reflect"}, {"wrap", "circular"}};
  require(!op.input(3), "a Pad with a list of axes");
  const int64_t rank = op.input(0).rank();
  const Codes pads = op.numbers(1);
  Codes pairs;
  for (int64_t axis = rank - 1; axis >= 0; --axis) pairs = concat(std::move(pairs), {pads[axis], pads[axis + rank]});
  while (last(pairs, 2) == Codes{"0", "0"}) pairs.resize(pairs.size() - 2);
  if (pairs.empty()) return op.give(op.x());
  if (op.text("mode") == "constant") {
    const Code filler = op.input(2) ? op.number(2) : "0";
    return op.give(call("F.pad", {op.x(), tuple(pairs), filler == "0.0" ? "" : keyword("value", filler, "0")}));
  }

  const Code mode = fmt::format("\"{}\"", modes.at(op.text("mode")));
  const Ints amounts = op.input(1).known() != nullptr ? op.known(1).integers() : Ints();
  require(std::ranges::none_of(amounts, [](int64_t amount) { return amount < 0; }), "a Pad that crops and repeats");
  const auto is_modest = [&](int64_t k) {
    return !op.input(0).dim(k % rank).is_constant() ||
           amounts[k] < std::max<int64_t>(op.input(0).dim(k % rank).value(), 1);
  };
  if (std::ssize(pairs) == 2 * (rank - 2) && rank <= 5 && is_float(op.output().dtype()) && !amounts.empty() &&
      std::ranges::all_of(iota(0, 2 * rank), is_modest))
    return op.give(call("F.pad", {op.x(), tuple(pairs), keyword("mode", mode)}));
  Code y = op.x();
  for (int64_t axis = 0; axis < rank; ++axis)
    if (pads[axis] != "0" || pads[axis + rank] != "0")
      y = call("pad_axis", {y, fmt::to_string(axis), pads[axis], pads[axis + rank], mode});
  op.give(y);
}

void fill_shape(const Call& op) {
  const Code shape = op.input(0).type().is_fixed() ? tuple(op.numbers(0)) : method(op.x(), "tolist");
  const Tensor value = op.has("value") ? op.tensor("value") : Tensor::scalar(DType::float32, 0);
  if (value.real() == 0 || value.real() == 1)
    return op.give(call(value.real() == 0 ? "torch.zeros" : "torch.ones", {shape, op.like_result(DType::float32)}));
  op.give(call("torch.full", {shape, literal_of(value), op.like_result(DType::float32)}));
}

// PyTorch refuses a range that runs the wrong way, where ours is empty.
void count_up(const Call& op) {
  const Code start = op.number(0), step = op.number(2);
  const bool may_be_backwards =
      op.output().dim(0).depends_on_data() || op.output().dim(0).text().contains("max(") || op.output().dim(0) == 0;
  const Code end = may_be_backwards && op.input(2).known() != nullptr
                       ? call(op.known(2).real() > 0 ? "max" : "min", {start, op.number(1)})
                       : op.number(1);
  op.give(call("torch.arange",
               {start == "0" && step == "1" ? "" : start, end, step == "1" ? "" : step, op.like_result(DType::int64)}));
}

void identity_matrix(const Call& op) {
  const Code ones = call("torch.ones", {fill("{}.shape", {op.x()}), op.like_result(DType::float32)}),
             k = fmt::to_string(op.integer("k"));
  op.give(method(method(ones, "triu", {k}), "tril", {k}));
}

}  // namespace

CallRules layout() {
  return {
      {"Concat", concatenate},
      {"ConstantOfShape", fill_shape},
      {"DepthToSpace",
       [](const Call& op) {
         require(op.text("mode") == "CRD", "a DepthToSpace with the channels innermost");
         op.give(call("F.pixel_shuffle", {op.x(), fmt::to_string(op.integer("blocksize"))}));
       }},
      {"Expand", expand},
      {"EyeLike", identity_matrix},
      {"Flatten", flatten},
      {"Pad", pad},
      {"Range", count_up},
      {"Reshape", reshape},
      {"Shape",
       [](const Call& op) {
         const Code part = slice_of(fmt::to_string(op.integer("start", 0)),
                                    op.has("end") ? fmt::to_string(op.integer("end")) : "", "1");
         op.give(
             call("torch.tensor", {fill("{}.shape[", {op.x()}) + part + "]", "dtype=torch.int64", "device=device"}));
       }},
      {"Size", [](const Call& op) { op.give(call("torch.tensor", {method(op.x(), "numel"), "device=device"})); }},
      {"Slice", slice},
      {"Split", split},
      {"Squeeze", squeeze},
      {"Tile", [](const Call& op) { op.give(method(op.x(), "repeat", {sizes_in(op, 1)})); }},
      {"Transpose", transpose},
      {"Trilu",
       [](const Call& op) {
         op.give(method(op.x(), op.flag("upper") ? "triu" : "tril",
                        {op.input(1) && op.number(1) != "0" ? op.number(1) : ""}));
       }},
      {"Unsqueeze", unsqueeze},
  };
}

}  // namespace nncv::torch
