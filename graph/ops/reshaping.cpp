// Ops that give the same elements, in the same order, another shape; and those that tell a shape.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void identity(Inference& in) { in.set_type(0, in.input(0).type()); }

// Equal sizes are struck out before the rest is multiplied, so that they need no dividing.
std::pair<Dim, Dim> uncommon_products(Shape a, const Shape& b) {
  Dim rest = 1;
  for (const Dim& dim : b) {
    const auto twin = std::ranges::find(a, dim);
    if (twin == a.end() || dim.is_constant())
      rest = rest * dim;
    else
      a.erase(twin);
  }
  return {product(a), rest};
}

bool copies_if_an_input_is_empty(const Dim& entry, const Dim& own) {
  return entry != own && entry.bounds().low == 0 && entry.bounds(1).low > 0;
}

void reshape(Inference& in) {
  const std::vector<Dim> target = in.elements(1);
  const bool copies_zeros = !in.flag("allowzero");
  if (std::ranges::count(target, -1) > 1) fail(code::bad_value, "the target {} has more than one -1", target);
  if (!copies_zeros && std::ranges::contains(target, 0) && std::ranges::contains(target, -1))
    fail(code::bad_value, "with allowzero, the target {} cannot hold both 0 and -1", target);

  const std::optional<Shape> from = in.input(0).type().shape;
  Shape shape;
  for (const Dim& entry : target) {
    if (entry.is_constant() && entry.value() < -1) fail(code::bad_value, "the target {} holds {}", target, entry);
    if (entry == 0 && copies_zeros && from && shape.size() >= from->size())
      fail(code::shape_mismatch, "a 0 in the target {} copies an axis that the input {} lacks", target, *from);
    if (entry == 0 && copies_zeros)
      shape.push_back(from ? (*from)[shape.size()] : Dim::unknown());
    else if (copies_zeros && from && shape.size() < from->size() &&
             copies_if_an_input_is_empty(entry, (*from)[shape.size()]))
      shape.push_back(entry + ((*from)[shape.size()] * (1 - min(entry, 1))));
    else
      shape.push_back(entry.bounds().low < 0 && (entry == -1 || entry.depends_on_data()) ? Dim::unknown() : entry);
  }
  in.set_shape(0, shape);

  // An entry that the data decides may turn out to be the -1, so one such entry is inferred alike.
  const auto is_inferred = [](const Dim& entry) {
    return entry == -1 || (entry.depends_on_data() && entry.bounds().low < 0);
  };
  const int64_t inferred = std::ranges::find_if(target, is_inferred) - target.begin();
  if (!from || std::ranges::count_if(target, is_inferred) > 1) return;
  const std::string clash = fmt::format("the input {} has {} elements", *from, product(*from));
  if (inferred == std::ssize(target)) {
    const auto [have, need] = uncommon_products(*from, shape);
    in.expect_equal(have, need, fmt::format("{}, but the target {} has {}", clash, shape, product(shape)));
    return;
  }
  const auto [have, others] = uncommon_products(*from, erased(shape, inferred));
  if (others == 0 && target[inferred] != -1) return;
  in.expect_divisible(have, others, fmt::format("{}, which leaves no whole number for the -1 in {}", clash, target));
  in.set_shape(0, replaced(shape, inferred, floor_div(have, others)));
}

void flatten(Inference& in) {
  in.set_shape(0, unknown_shape(2));
  const int64_t axis = in.integer("axis") == in.rank(0) ? in.rank(0) : in.axis("axis", in.rank(0));
  in.set_shape(0, Shape{product(first(in.shape(0), axis)), product(drop(in.shape(0), axis))});
}

void squeeze(Inference& in) {
  const Shape& from = in.shape(0);
  Shape shape;
  if (!in.input(1)) {
    if (std::ranges::any_of(from, [](const Dim& dim) { return equal(dim, 1) == Truth::unknown; })) return;
    std::ranges::remove_copy(from, std::back_inserter(shape), 1);
  } else if (const auto listed = in.known_integers(1)) {
    const Ints axes = normalize_axes(*listed, in.rank(0));
    for (int64_t axis = 0; axis < in.rank(0); ++axis) {
      if (std::ranges::contains(axes, axis))
        in.expect_equal(from[axis], 1,
                        fmt::format("axis {} of {} cannot be squeezed, because its size is {{}}", axis, from));
      else
        shape.push_back(from[axis]);
    }
  } else {
    shape = unknown_shape(std::max<int64_t>(in.rank(0) - std::ssize(in.elements(1)), 0));
  }
  in.set_shape(0, shape);
}

void unsqueeze(Inference& in) {
  const int64_t rank = in.rank(0) + std::ssize(in.elements(1));
  const auto listed = in.known_integers(1);
  if (!listed) return in.set_shape(0, unknown_shape(rank));
  Ints axes = normalize_axes(*listed, rank);
  std::ranges::sort(axes);
  Shape shape = in.shape(0);
  for (const int64_t axis : axes) shape = inserted(shape, axis, 1);
  in.set_shape(0, shape);
}

void shape_of(Inference& in) {
  in.set_shape(0, unknown_shape(1));
  const int64_t rank = in.rank(0);
  const auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const Shape sizes = drop(first(in.shape(0), bound(in.integer("end", rank))), bound(in.integer("start")));
  in.set_shape(0, Shape{std::ssize(sizes)});
  in.set_elements(0, sizes);
}

void size_of(Inference& in) {
  in.set_shape(0, Shape{});
  in.set_elements(0, {product(in.shape(0))});
}

}  // namespace

Ops reshaping() {
  Ops rows = {
      {"Identity", "value -> value", identity, {}, Trait::reshapes},
      {"Reshape", "any int64 -> any", reshape, {{"allowzero", 0}}, Trait::reshapes},
      {"Flatten", "any -> any", flatten, {{"axis", 1}}, Trait::reshapes},
      {"Squeeze", "any int64? -> any", squeeze, {}, Trait::reshapes},
      {"Unsqueeze", "any int64 -> any", unsqueeze, {}, Trait::reshapes},
      {"Shape", "any -> int64", shape_of, {{"start", 0}, {"end"}}, Trait::reads_shape_only},
      {"Size", "any -> int64", size_of, {}, Trait::reads_shape_only},
  };
  return declaring(Trait::none, mixes::nothing, std::move(rows));
}

}  // namespace nncv::ops
