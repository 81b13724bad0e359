#include "graph/ops/inference.h"

#include "graph/base/limits.h"
#include "graph/walk.h"

namespace nncv {
namespace {

using Relation = Constraint::Relation;

// Ends a rule that has run into an open rank.
struct RankIsOpen {};

Attributes with_defaults(const Op& op, const Attributes& given) {
  Attributes all = op.attributes;
  for (const Attribute& attribute : given) {
    const Attribute* usual = find_attribute(op.attributes, attribute.name);
    if (usual == nullptr) fail(code::unsupported, "the attribute \"{}\" is unknown", attribute.name);
    // Many a number is read only by the kernel, which would be late to find that it is none.
    const bool takes_number =
        std::holds_alternative<int64_t>(usual->content) || std::holds_alternative<double>(usual->content);
    if (takes_number && attribute.is_set()) std::ignore = attribute.as<double>();
    set_attribute(all, {attribute.name, attribute.content});  // How one format stored it means nothing to another.
  }
  std::erase_if(all, [](const Attribute& attribute) { return !attribute.is_set(); });
  return all;
}

Dim simpler(const Dim& a, const Dim& b) {
  const auto cost = [](const Dim& dim) {
    return std::tuple(dim.depends_on_data(), !dim.is_constant(), dim.text().size());
  };
  return cost(b) < cost(a) ? b : a;
}

Dim broadcast_dim(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  const bool a_stays = equal(a, 1) == Truth::no, b_stays = equal(b, 1) == Truth::no;
  if (a_stays && b_stays) return simpler(a, b);
  if (a_stays || b_stays) return a_stays ? a : b;
  if (a.depends_on_data() || b.depends_on_data()) return Dim::unknown();
  return max(a, b) * min(min(a, 1), min(b, 1));  // A 1 stretches to 0 too.
}

}  // namespace

std::vector<Constraint> Inference::run(Node& node, const Bodies& bodies) {
  const Op* op = find_op(node.op);
  if (op == nullptr) fail(code::unsupported_op, "the op {} is not supported", node.op);
  while (!node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
  node.attributes = with_defaults(*op, node.attributes);
  node.outputs = mapped(op->signature.check(node), [](const Type& type) { return Value("", type); });
  node.subgraphs.clear();

  Inference in(node, bodies);
  try {
    op->rule(in);
  } catch (const RankIsOpen&) {  // NOLINT(bugprone-empty-catch): the outputs keep what the rule has found so far.
  }
  node.captures = captures_of(node.subgraphs);
  return std::move(in.constraints_);
}

const Shape& Inference::shape(int64_t k) const {
  if (!input(k).has_shape()) throw RankIsOpen();
  return node_.inputs[k].shape();
}

const Shape& Inference::shape(int64_t k, int64_t rank) const {
  if (this->rank(k) != rank)
    fail(code::shape_mismatch, "input {} has shape {}, but must have rank {}", k, shape(k), rank);
  return shape(k);
}

std::vector<Dim> Inference::elements(int64_t k) const {
  if (auto known = input(k).elements()) return *std::move(known);
  const Dim count = product(shape(k));
  if (!count.is_constant() || count.value() > Value::small) throw RankIsOpen();
  std::vector<Dim> unknowns(count.value());
  std::ranges::generate(unknowns, Dim::unknown_integer);
  return unknowns;
}

Dim Inference::element(int64_t k) const {
  if (input(k).has_shape() && equal(product(shape(k)), 1) == Truth::no)
    fail(code::shape_mismatch, "input {} has shape {}, but must have one element", k, shape(k));
  const auto known = input(k).elements();
  return known ? known->front() : Dim::unknown_integer();
}

std::optional<Ints> Inference::known_integers(int64_t k) const {
  const Tensor* known = input(k).known();
  return known == nullptr ? std::nullopt : std::optional(known->integers());
}

Shape Inference::sizes(const std::vector<Dim>& elements) {
  return mapped(elements, [&](const Dim& size) {
    expect_at_least(size, 0, "a size cannot be {}");
    return size.depends_on_data() && size.bounds().low < 0 ? Dim::unknown() : size;
  });
}

int64_t Inference::axis(std::string_view name, int64_t rank) {
  const int64_t normal = normalize_axis(integer(name), rank);
  set_attribute({std::string(name), normal});
  return normal;
}

const Graph& Inference::build(std::string_view body, const std::vector<Type>& inputs) {
  const auto found = std::ranges::find(bodies_, body, &Body::name);
  if (found == bodies_.end()) fail(code::bad_attribute, "the subgraph \"{}\" is missing", body);
  std::erase_if(node_.subgraphs, [&](const Subgraph& earlier) { return earlier.name == body; });
  return *node_.subgraphs.emplace_back(found->name, std::make_shared<const Graph>(found->build(inputs))).graph;
}

void Inference::set_type(int64_t k, Type type) {
  if (type.shape) limits::expect_rank(std::ssize(*type.shape), "");
  if (k < output_count()) node_.outputs[k].set_type(std::move(type));
}

void Inference::set_shape(int64_t k, std::optional<Shape> shape) {
  if (k < output_count()) set_type(k, node_.outputs[k].type().with_shape(std::move(shape)));
}

void Inference::set_dtype(int64_t k, DType dtype) {
  if (k >= output_count()) return;
  Type type = node_.outputs[k].type();
  type.dtype = dtype;
  set_type(k, type);
}

void Inference::set_elements(int64_t k, std::vector<Dim> elements) {
  if (k < output_count()) node_.outputs[k].set_elements(std::move(elements));
}

bool Inference::can_hold(const Dim& a, Relation relation, const Dim& b) {
  const Constraint constraint{a, relation, b};
  const Truth truth = constraint.holds();
  if (truth == Truth::unknown && !a.depends_on_data() && !b.depends_on_data())
    constraints_.push_back(constraint.simplified());
  return truth != Truth::no;
}

void Inference::expect(const Dim& a, Relation relation, const Dim& b, std::string_view message) {
  if (!can_hold(a, relation, b)) fail(code::shape_mismatch, fmt::runtime(message), a, b);
}

Dim Inference::expect_equal(const Dim& a, const Dim& b, std::string_view message) {
  if (a == b) return a;
  expect(a, Relation::equal, b, message);
  return simpler(a, b);
}

void Inference::expect_at_least(const Dim& a, const Dim& b, std::string_view message) {
  expect(a, Relation::at_least, b, message);
}
void Inference::expect_divisible(const Dim& a, const Dim& b, std::string_view message) {
  expect(a, Relation::divisible, b, message);
}

void Inference::expect_shape(int64_t k, const Shape& expected, std::string_view what) {
  if (!input(k) || !input(k).has_shape()) return;
  const auto fits = [&](const Dim& a, const Dim& b) { return can_hold(a, Relation::equal, b); };
  if (!std::ranges::equal(shape(k), expected, fits))
    fail(code::shape_mismatch, "{} has shape {}, but must have shape {}", what, shape(k), expected);
}

void Inference::expect_broadcasts_to(int64_t k, const Shape& target, std::string_view what) {
  if (!input(k) || !input(k).has_shape()) return;
  const auto fits = [&](const Dim& own, const Dim& wanted) {
    return own == 1 || can_hold(own, equal(own, 1) == Truth::no ? Relation::equal : Relation::broadcastable, wanted);
  };
  if (!std::ranges::equal(shape(k), last(target, rank(k)), fits))
    fail(code::shape_mismatch, "{} has shape {}, which does not broadcast to {}", what, shape(k), target);
}

Shape Inference::broadcast(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  const Shape left = concat(Shape(rank - a.size(), 1), a), right = concat(Shape(rank - b.size(), 1), b);
  Shape result;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!can_hold(left[axis], Relation::broadcastable, right[axis]))
      fail(code::shape_mismatch, "the shapes {} and {} do not broadcast: {} meets {}", a, b, left[axis], right[axis]);
    result.push_back(broadcast_dim(left[axis], right[axis]));
  }
  return result;
}

void same_shape(Inference& in) { in.set_shape(0, in.input(0).type().shape); }

void broadcast_shapes(Inference& in) {
  Shape shape = in.shape(0);
  for (int64_t k = 1; k < in.input_count(); ++k) shape = in.broadcast(shape, in.shape(k));
  in.set_shape(0, shape);
}

}  // namespace nncv
