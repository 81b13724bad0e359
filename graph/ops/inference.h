#pragma once

#include "graph/ops/op.h"

namespace nncv {

/// A subgraph that is built once its inputs' types are known. A loop's rule builds it until they stop changing.
struct Body {
  std::string name;
  std::function<Graph(const std::vector<Type>& inputs)> build;
};
using Bodies = std::vector<Body>;

/// What a shape rule sees of its node. The rule does all the checking, so that kernels can trust their operands'
/// shapes.
class Inference : public AttributeReader {
 public:
  /// Checks a core node, brings it to normal form and gives it new outputs. Returns what it needs of free sizes.
  static std::vector<Constraint> run(Node& node, const Bodies& bodies = {});

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] int64_t input_count() const { return std::ssize(node_.inputs); }
  [[nodiscard]] int64_t output_count() const { return std::ssize(node_.outputs); }
  [[nodiscard]] Value input(int64_t k) const { return node_.input(k); }

  /// An input's shape. If its rank is open the rule ends here, and the shapes that it has not set stay open.
  [[nodiscard]] const Shape& shape(int64_t k) const;
  /// The same for an input that must have this rank.
  [[nodiscard]] const Shape& shape(int64_t k, int64_t rank) const;
  [[nodiscard]] int64_t rank(int64_t k) const { return std::ssize(shape(k)); }
  /// An input's elements, with an unknown for each that is not known. If even their number is not, the rule ends here.
  [[nodiscard]] std::vector<Dim> elements(int64_t k) const;
  /// The element of an input that must have just one.
  [[nodiscard]] Dim element(int64_t k) const;
  /// The contents of an input that is present and known.
  [[nodiscard]] std::optional<Ints> known_integers(int64_t k) const;
  /// Elements that are to be an output's sizes: none may be negative, and unknown ones are taken not to be.
  [[nodiscard]] Shape sizes(const std::vector<Dim>& elements);

  /// Reads an axis attribute, and stores it as not negative.
  int64_t axis(std::string_view name, int64_t rank);
  void set_attribute(Attribute attribute) { nncv::set_attribute(node_.attributes, std::move(attribute)); }
  void erase_attribute(std::string_view name) { nncv::erase_attribute(node_.attributes, name); }
  const Graph& build(std::string_view body, const std::vector<Type>& inputs);

  /// These do nothing for an output that the node does not have.
  void set_shape(int64_t k, std::optional<Shape> shape);
  void set_dtype(int64_t k, DType dtype);
  void set_type(int64_t k, Type type);
  void set_elements(int64_t k, std::vector<Dim> elements);

  /// Each fails with the message if the demand cannot be met, and records a constraint if that depends on free sizes.
  /// The message's first two fields are `a` and `b`. `expect_equal` returns the simpler of them.
  Dim expect_equal(const Dim& a, const Dim& b, std::string_view message);
  void expect_at_least(const Dim& a, const Dim& b, std::string_view message);
  void expect_divisible(const Dim& a, const Dim& b, std::string_view message);
  /// The shape of an optional input, which is called `what` in the message.
  void expect_shape(int64_t k, const Shape& expected, std::string_view what);
  /// That an optional input broadcasts to a shape without changing it.
  void expect_broadcasts_to(int64_t k, const Shape& target, std::string_view what);

  /// NumPy's rule.
  Shape broadcast(const Shape& a, const Shape& b);

 private:
  Inference(Node& node, const Bodies& bodies) : AttributeReader(node.attributes), node_(node), bodies_(bodies) {}
  bool can_hold(const Dim& a, Constraint::Relation relation, const Dim& b);
  void expect(const Dim& a, Constraint::Relation relation, const Dim& b, std::string_view message);

  Node& node_;
  const Bodies& bodies_;
  std::vector<Constraint> constraints_;
};

/// The rule of every op whose first output has its first input's shape.
void same_shape(Inference& in);
/// The rule of every op whose inputs broadcast to its output's shape.
void broadcast_shapes(Inference& in);

}  // namespace nncv
