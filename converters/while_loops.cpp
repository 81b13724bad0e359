#include "converters/while_loops.h"

#include "graph/walk.h"
#include "reference/reference.h"

namespace nncv {
namespace {

Node copy_node(const Value& from, const Value& to) { return {std::string(core_dialect), "Identity", {from}, {to}}; }

/// Makes a `while` of a core body. What core counts and stacks by itself becomes more state.
class LoopWriter {
 public:
  LoopWriter(Speller& op, const Graph& body) : op_(op), body_(body), inner_(builder_, op.node().origin) {}

  /// Adds a value that the body takes as `variable` and gives as `next`. Returns what it ends as.
  Value carry(const Value& initial, const Value& variable, const Value& next) {
    initial_.push_back(initial);
    variables_.push_back(variable);
    next_.push_back(next);
    return results_.emplace_back("", variable.type());
  }

  /// Counts the rounds, and returns the count after this one.
  Value count(const Value& round) {
    Value next = inner_.add(round, 1.0);
    carry(scalar(DType::int64, 0), round, next);
    return next;
  }

  Value stack(const Value& item, bool is_reversed) {
    op_.require(item.has_shape(), "that stacks results of an open shape");
    const Value so_far("", {item.dtype(), concat({Dim::unknown()}, item.shape())}), row = inner_.unsqueeze(item, {0});
    // Kernels handle empty tensors badly, so the stack starts with a row that is cut off at the end.
    const Value longer = inner_.concat(is_reversed ? Values{row, so_far} : Values{so_far, row}, 0);
    return carry(op_.full(concat({1}, item.shape()), item.dtype(), 0), so_far, longer);
  }

  void write(MakeWhile make_while, const Value& starts, const Value& goes_on) {
    Graph body{body_.name, variables_, concat({goes_on}, next_), concat(body_.nodes, builder_.finish({}).nodes)};
    Node node = make_while(starts, initial_, results_);
    node.subgraphs = {{"body", std::make_shared<Graph>(std::move(body))}};
    op_.write(std::move(node));
  }

  /// Adds nodes after the body's own.
  Emitter& inner() { return inner_; }

 private:
  Speller& op_;
  const Graph& body_;
  Builder builder_{reference::evaluate};
  Emitter inner_;
  Values initial_, variables_, next_, results_;
};

Value without_first_row(Speller& op, const Value& stacked, bool is_reversed) {
  return is_reversed ? op.slice(stacked, 0, 0, -1) : op.slice(stacked, 0, 1, INT64_MAX);
}

}  // namespace

Values loop_as_while(Speller& op, MakeWhile make_while) {
  Graph body = op.node().subgraph("body");
  const Value limit = op.input(0), round = body.inputs[0], condition = body.inputs[1];
  const int64_t carried = std::ssize(body.inputs) - 2;
  const Value is_true = constant(Tensor::scalar(DType::boolean, 1).reshaped(condition.extents()));
  body.nodes = inserted(body.nodes, 0, copy_node(is_true, condition));

  LoopWriter writer(op, body);
  Emitter& inner = writer.inner();
  Values results;
  for (int64_t k = 0; k + 1 < std::ssize(body.outputs); ++k) {
    const Value& next = body.outputs[k + 1];
    results.push_back(k < carried ? writer.carry(op.input(k + 2), body.inputs[k + 2], next)
                                  : writer.stack(next, false));
  }
  Value starts = op.reshape(op.input(1) ? op.input(1) : is_true, {});
  Value goes_on = inner.reshape(op.input(1) ? body.outputs[0] : is_true, {});
  const Value done = limit || Uses(body).count(round) > 0 ? writer.count(round) : Value();
  if (limit) {
    const Value last = op.reshape(limit, {});
    starts = op.binary("And", starts, op.binary("Greater", last, 0.0));
    goes_on = inner.binary("And", goes_on, inner.binary("Less", done, inner.reshape(limit, {})));
  }
  writer.write(make_while, starts, goes_on);
  for (Value& stacked : results | std::views::drop(carried)) stacked = without_first_row(op, stacked, false);
  return results;
}

Values scan_as_while(Speller& op, MakeWhile make_while) {
  Graph body = op.node().subgraph("body");
  const int64_t states = std::ssize(body.inputs) - op.integer("num_scan_inputs");
  const Ints axes = op.integers("scan_input_axes"), directions = op.integers("scan_input_directions");
  const Ints output_axes = op.integers("scan_output_axes"), reversed = op.integers("scan_output_directions");
  const Value round("", {DType::int64, Shape{}}), steps = op.number(op.input(states).dim(axes[0]));

  Builder builder(reference::evaluate);
  Emitter before(builder, op.node().origin);
  for (size_t k = 0; k < axes.size(); ++k) {
    const Value at = directions[k] == 0 ? round : before.sub(-1.0, round);
    const Value item = before.gather(op.input(states + k), at, axes[k]);
    builder.add_typed(copy_node(item, body.inputs[states + k]));
  }
  body.nodes = concat(builder.finish({}).nodes, body.nodes);

  LoopWriter writer(op, body);
  Values results;
  for (const auto& [k, next] : std::views::enumerate(body.outputs))
    results.push_back(k < states ? writer.carry(op.input(k), body.inputs[k], next)
                                 : writer.stack(next, reversed[k - states] != 0));
  writer.write(make_while, op.binary("Greater", steps, 0.0), writer.inner().binary("Less", writer.count(round), steps));
  for (size_t k = 0; k < reversed.size(); ++k)
    results[states + k] = op.move_axis(without_first_row(op, results[states + k], reversed[k] != 0), 0, output_axes[k]);
  return results;
}

}  // namespace nncv
