// Shape rules see only small tensors, and kernels see theirs too late. This covers what lies between.
#include "graph/base/blame.h"
#include "graph/ops/effort.h"
#include "graph/ops/op.h"
#include "graph/ops/window.h"
#include "graph/walk.h"
#include "reference/reference.h"
#include "reference/unicode_text.h"
#include "validators/checks/checks.h"
#include "validators/checks/foresight.h"

namespace nncv {
namespace {

/// What a rule sees of its node.
struct Operands : AttributeReader {
  const Node& node;
  Foresight& foresight;
  std::vector<Constraint> constraints = {};

  [[nodiscard]] Dim dim(int64_t k, int64_t axis) const {
    return node.inputs[k].has_shape() ? node.inputs[k].dim(axis) : Dim::unknown();
  }
  [[nodiscard]] std::optional<Tensor> contents(int64_t k) const { return foresight.contents(node.input(k)); }

  /// The message's fields are the element at fault and `size`.
  void expect(const std::optional<Span>& span, const Span& allowed, std::string_view message, const Dim& size) {
    if (!span || size.depends_on_data()) return;
    for (const auto& [larger, smaller, element] :
         {std::tuple(allowed.most, span->most, span->most), std::tuple(span->least, allowed.least, span->least)}) {
      const Constraint constraint{larger, Constraint::Relation::at_least, smaller, node.origin};
      if (constraint.holds() == Truth::no) fail(code::bad_value, fmt::runtime(message), element, size);
      if (constraint.holds() == Truth::unknown) constraints.push_back(constraint.simplified());
    }
  }
  void expect(int64_t k, const Span& allowed, std::string_view message, const Dim& size) {
    expect(foresight.span(node.input(k)), allowed, message, size);
  }
  void expect_indices(const std::optional<Span>& span, const Dim& size) {
    expect(span, {-size, size - 1}, "the index {} is outside an axis of {} elements", size);
  }
  void expect_lengths(int64_t k, const Dim& steps) {
    expect(k, {0, steps}, "a length is {}, but there are {} steps", steps);
  }
};

void along_axis(Operands& op) {
  op.expect_indices(op.foresight.span(op.node.inputs[1]), op.dim(0, op.integer("axis")));
}

void by_coordinates(Operands& op) {
  const Value& indices = op.node.inputs[1];
  const Node* joint = op.foresight.writer(indices);
  if (joint != nullptr && joint->op == "Concat" && indices.has_shape() &&
      indices.dim(-1) == std::ssize(joint->inputs) &&
      AttributeReader(joint->attributes).integer("axis") == indices.rank() - 1) {
    for (int64_t k = 0; k < std::ssize(joint->inputs); ++k)
      if (joint->inputs[k].has_shape() && joint->inputs[k].dim(-1) == 1)
        op.expect_indices(op.foresight.span(joint->inputs[k]), op.dim(0, op.integer("batch_dims", 0) + k));
  }
  const auto tuples = op.contents(1);
  if (!tuples || tuples->count() == 0 || tuples->rank() == 0) return;
  const int64_t length = tuples->extents().back();
  for (int64_t k = 0; k < length; ++k) {
    const auto [least, most] = std::ranges::minmax(tuples->strided({tuples->count() / length}, {length}, k).integers());
    op.expect_indices(Span{least, most}, op.dim(0, op.integer("batch_dims", 0) + k));
  }
}

void unpool(Operands& op) {
  const Value& x = op.node.inputs[0];
  if (x.has_shape())
    op.expect_indices(op.foresight.span(op.node.inputs[1]), product(ops::unpooled_shape(x.shape(), ops::Window(op))));
}

void write_to_cache(Operands& op) {
  const Dim size = op.dim(0, op.integer("axis")), length = op.dim(1, op.integer("axis"));
  if (op.text("mode") == "linear" && !length.depends_on_data())
    op.expect(2, {-size, size - length}, "writing from step {} on overruns a cache of {} steps", size);
}

void regions(Operands& op) { op.expect(2, {0, op.dim(0, 0) - 1}, "a region lies in image {} of {}", op.dim(0, 0)); }
void reverse(Operands& op) { op.expect_lengths(1, op.dim(0, op.integer("time_axis"))); }
void recur(Operands& op) { op.expect_lengths(4, op.dim(0, op.flag("layout") ? 1 : 0)); }

void in_sequence(Operands& op) {
  const Dim count = op.foresight.length(op.node.inputs[0]);
  const bool inserts = op.node.op == "SequenceInsert";
  if (count == 0 && !inserts) fail(code::bad_value, "the sequence is empty");
  op.expect(inserts ? 2 : 1, {-count, inserts ? count : count - 1}, "the position {} is outside a sequence of {} items",
            count);
}

void unwrap(Operands& op) {
  const Node* maker = op.foresight.writer(op.node.inputs[0]);
  if (maker != nullptr && maker->op == "Optional" && !maker->input(0)) fail(code::bad_value, "the optional is empty");
}

void divide(Operands& op) {
  const auto divisors = is_integer(op.node.inputs[1].dtype()) ? op.contents(1) : std::nullopt;
  if (divisors && std::ranges::contains(divisors->integers(), 0)) fail(code::bad_value, "an integer is divided by 0");
}

void dropout(Operands& op) {
  const auto ratio = op.contents(1);
  if (ratio && (ratio->real() < 0 || ratio->real() >= 1))
    fail(code::bad_value, "the ratio is {}, but must be from 0 to below 1", ratio->real());
}

void match(Operands& op) { reference::matcher_for(op.text("pattern")); }

const std::map<std::string_view, void (*)(Operands&)> rules = {
    {"ConcatFromSequence", in_sequence},
    {"Div", divide},
    {"Dropout", dropout},
    {"GRU", recur},
    {"Gather", along_axis},
    {"GatherElements", along_axis},
    {"GatherND", by_coordinates},
    {"LSTM", recur},
    {"MaxUnpool", unpool},
    {"Mod", divide},
    {"OptionalGetElement", unwrap},
    {"RNN", recur},
    {"RegexFullMatch", match},
    {"ReverseSequence", reverse},
    {"RoiAlign", regions},
    {"ScatterElements", along_axis},
    {"ScatterND", by_coordinates},
    {"SequenceAt", in_sequence},
    {"SequenceErase", in_sequence},
    {"SequenceInsert", in_sequence},
    {"TensorScatter", write_to_cache},
};

// Only its kernel knows whether an op takes complex numbers or strings, so that is tried on a blank sample.
void try_rare_types(const Node& node) {
  const auto is_rare = [](const Value& input) {
    return input && (input.dtype() == DType::string || kind_of(input.dtype()) == Kind::complex);
  };
  if (!node.subgraphs.empty() || has_effect(node) || std::ranges::none_of(node.inputs, is_rare) || !is_quick(node))
    return;
  Data blanks(node.inputs.size());
  for (size_t k = 0; k < blanks.size(); ++k) {
    const Value& input = node.inputs[k];
    if (!input) continue;
    if (!input.type().is_tensor() || !input.has_shape()) return;
    const Ints extents = mapped(input.shape(), [](const Dim& size) { return size.is_constant() ? size.value() : 1; });
    if (product(extents) > Value::small * Value::small) return;
    blanks[k] = input.known() != nullptr ? *input.known() : Tensor(input.dtype(), extents);
  }
  try {
    reference::interpret(node, blanks);
  } catch (const Error& error) {
    const Code kind = error.diagnostics.front().code;
    if (kind == code::unsupported || kind == code::type_mismatch || kind == code::bad_attribute) throw;
  }
}

// A limit that is the same on every machine keeps the verdict so too.
bool outgrows_memory(const Value& value) {
  constexpr double most_bytes = 0x1p40;
  if (!value.type().is_tensor() || !value.has_shape()) return false;
  const auto times_least = [](double bytes, const Dim& size) { return bytes * std::max(size.bounds().low, 0.0); };
  return std::ranges::fold_left(value.shape(), static_cast<double>(size_of(value.dtype())), times_least) > most_bytes;
}

void check_room(const Node& node, const Foresight& foresight) {
  for (const Value& read : node.reads())
    if (foresight.writer(read) != nullptr && outgrows_memory(read)) return;
  for (const Value& output : node.outputs)
    if (outgrows_memory(output))
      fail(code::too_large, "its result, {}, would take more than a terabyte", output.type());
}

}  // namespace

Diagnostics operand_faults(Graph& core, bool with_subgraphs) {
  Foresight foresight(core);
  const Uses outermost(core);
  Diagnostics faults;
  for_each_node(core, [&](const Node& node) {
    Operands op{AttributeReader(node.attributes), node, foresight};
    try {
      on_behalf_of(node.origin, [&] {
        if (rules.contains(node.op)) rules.at(node.op)(op);
        check_room(node, foresight);
        try_rare_types(node);
      });
    } catch (const Error& error) {
      if (!std::ranges::contains(faults, node.origin, &Diagnostic::origin)) faults = concat(faults, error.diagnostics);
    }
    if (!op.constraints.empty() && (with_subgraphs || outermost.writer(node.outputs[0]) != nullptr))
      core.constraints = concat(std::move(core.constraints), op.constraints);
  });
  return faults;
}

}  // namespace nncv
