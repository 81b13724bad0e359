#include "reference/families.h"

namespace nncv::reference {
namespace {

using Sequence = Datum::Sequence;

const Sequence& items_of(const Call& call) { return call.data()[0].as<Sequence>(); }

/// The position that an input gives, which may lie `beyond` places past the last item; or else the last of those.
int64_t position_of(const Call& call, int64_t k, int64_t beyond) {
  const int64_t count = std::ssize(items_of(call)), end = count + beyond;
  const int64_t position = call.has_input(k) ? call.input(k).integer() : end - 1;
  if (position < -count || position >= end)
    fail(code::bad_value, "the position {} is outside a sequence of {} items", position, count);
  return position < 0 ? position + count : position;
}

Ints part_sizes(const Call& call, int64_t size) {
  if (call.has_input(1) && call.input(1).rank() == 1) return call.input(1).integers();
  const int64_t each = call.has_input(1) ? call.input(1).integer() : 1;
  const Ints whole_parts(size / each, each);
  return size % each == 0 ? whole_parts : concat(whole_parts, {size % each});
}

void split_to_sequence(Call& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = call.integer("axis");
  const bool keeps_axis = call.has_input(1) || call.flag("keepdims");
  Sequence parts;
  int64_t start = 0;
  for (const int64_t size : part_sizes(call, x.extents()[axis])) {
    if (size < 0 || size > x.extents()[axis] - start) fail(code::bad_value, "a part of {} does not fit the axis", size);
    const Tensor part = sliced(x, axis, std::exchange(start, start + size), size);
    parts.push_back(keeps_axis ? part : part.reshaped(erased(part.extents(), axis)));
  }
  call.set_output(0, parts);
}

void concatenate_sequence(Call& call) {
  Sequence items = items_of(call);
  if (items.empty()) fail(code::bad_value, "an empty sequence cannot be joined");
  const bool stacks = call.flag("new_axis");
  const int64_t axis = normalize_axis(call.integer("axis"), items[0].rank() + (stacks ? 1 : 0));
  if (stacks)
    for (Tensor& item : items) item = item.reshaped(inserted(item.extents(), std::min(axis, item.rank()), 1));
  call.set_output(0, concatenated(items, axis));
}

void unwrap(Call& call) {
  if (!call.has_input(0)) fail(code::bad_value, "the optional is empty");
  call.set_output(0, call.data()[0]);
}

}  // namespace

Kernels containers() {
  return {
      {"SequenceEmpty", [](Call& call) { call.set_output(0, Sequence()); }},
      {"SequenceConstruct", [](Call& call) { call.set_output(0, mapped(call.data(), &Datum::tensor)); }},
      {"SequenceInsert",
       [](Call& call) { call.set_output(0, inserted(items_of(call), position_of(call, 2, 1), call.input(1))); }},
      {"SequenceErase", [](Call& call) { call.set_output(0, erased(items_of(call), position_of(call, 1, 0))); }},
      {"SequenceAt", [](Call& call) { call.set_output(0, items_of(call)[position_of(call, 1, 0)]); }},
      {"SequenceLength", [](Call& call) { call.set_values(0, Ints{std::ssize(items_of(call))}); }},
      {"SplitToSequence", split_to_sequence},
      {"ConcatFromSequence", concatenate_sequence},
      {"Optional", [](Call& call) { call.set_output(0, call.has_input(0) ? call.data()[0] : Datum()); }},
      {"OptionalGetElement", unwrap},
      {"OptionalHasElement", [](Call& call) { call.set_values(0, Ints{call.has_input(0)}); }},
  };
}

}  // namespace nncv::reference
