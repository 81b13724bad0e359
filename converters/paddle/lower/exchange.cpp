#include "converters/paddle/lower/exchange.h"

#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/families.h"
#include "formats/paddle/paddle.h"
#include "graph/walk.h"

namespace nncv::paddle {
namespace {

void expect_one_server(const Lowering& op) {
  op.ignore({"trainer_id", "sync_mode"});
  const Texts listed = concat(op.texts("epmap", {}), op.texts("endpoints", {}));
  if (const std::set servers(listed.begin(), listed.end()); servers.size() > 1)
    fail(code::unsupported, "it talks to {} servers, but only one is supported", servers.size());
}

void refuse_if(bool is_used, std::string_view feature) {
  if (is_used) fail(code::unsupported, "{} is not supported", feature);
}

bool lists_any(const Lowering& op, std::string_view attribute) {
  return std::ranges::any_of(op.texts(attribute, {}), [](const std::string& entry) { return !entry.empty(); });
}

void send(Lowering& op) {
  expect_one_server(op);
  op.ignore({"merge_add", "num"});
  refuse_if(!op.integers("sections", {}).empty() || lists_any(op, "send_varnames"), "sending a variable in sections");
  refuse_if(!op.flag("use_send_handler", true), "notifying a server");
  for (const Value& variable : in_slot(op.node().inputs, op.node().input_slots, "X"))
    op.emit_many(0, "Send", {op.translated(variable)}, {{"name", variable.name()}});
}

void receive(Lowering& op) {
  expect_one_server(op);
  refuse_if(lists_any(op, "recv_varnames"), "receiving a variable in sections");
  refuse_if(!op.flag("with_barrier", true), "receiving without a barrier");
  const Values variables = op.declared("Out");
  const Texts names = lists_any(op, "varnames") ? op.texts("varnames") : mapped(variables, &Value::name);
  if (names.size() != variables.size())
    fail(code::wrong_arity, "it has {} names for {} variables", names.size(), variables.size());
  if (op.flag("do_not_run", false)) return;
  op.set_outputs("Out", mapped(iota(0, std::ssize(names)), [&](int64_t k) {
                   const Type& declared = variables[k].type();
                   refuse_if(!declared.is_tensor() || declared.dtype == DType::undefined,
                             "receiving what is no dense tensor");
                   return op.emit("Receive", {}, {{"name", names[k]}, {"type", declared}});
                 }));
}

// A barrier's operands only put it in its place, and keep their values.
Rule barrier(const char* after) {
  return [after](Lowering& op) {
    expect_one_server(op);
    refuse_if(op.flag("half_async", false), "a half-asynchronous barrier");
    op.emit_many(0, "Barrier", {}, {{"after", after}});
  };
}

Values distinct_tensors(const Values& values) {
  Values kept;
  for (const Value& value : values)
    if (value && value.type().is_tensor() && !std::ranges::contains(kept, value)) kept.push_back(value);
  return kept;
}

// The server's variables that a round writes. By-products such as XShape are never computed.
Values results_of(const Graph& round, const Graph& server) {
  const std::set<std::string> declared = declared_in(server);
  Values results;
  for_each_node(round, [&](const Node& node) {
    refuse_if(node.op == "send" || node.op == "recv", "a server that is a client too");
    if (const Definition* definition = find_definition(node.op))
      for (const std::string& slot : first(definition->output_slots(), 1))
        results = concat(results, in_slot(node.outputs, node.output_slots, slot));
  });
  std::erase_if(results, [&](const Value& value) { return !value || !declared.contains(value.name()); });
  return distinct_tensors(results);
}

// The blocks one after another, between receiving what they read and sending what they write.
Graph round_of(const Lowering& op) {
  Graph round;
  for (const Subgraph& block : op.node().subgraphs)
    if (block.name == "optimize_blocks") round.nodes = concat(round.nodes, block.graph->nodes);
  Node reads{.dialect = op.node().dialect, .op = "recv", .origin = op.node().origin};
  Node writes{.dialect = op.node().dialect, .op = "send", .origin = op.node().origin};
  add_input(writes, "X", results_of(round, op.graph()));
  round.nodes.push_back(writes);
  round = with_explicit_state(std::move(round));
  add_output(reads, "Out", needed_by(round));
  round.nodes = concat({reads}, round.nodes);
  return round;
}

// The variables that have a value when the server starts.
Values variables_before(const Lowering& op) {
  const Graph& server = op.graph();
  Graph before;
  for (const Node* node = server.nodes.data(); node != &op.node(); ++node) before.nodes.push_back(*node);
  return distinct_tensors(concat(concat(server.inputs, server.weights), results_of(before, server)));
}

void serve(Lowering& op) {
  op.ignore({"endpoint", "optimize_blocks", "grad_to_block_id", "lr_decay_block_id", "checkpint_block_id", "pserver_id",
             "rpc_get_thread_num", "rpc_prefetch_thread_num", "rpc_send_thread_num"});
  refuse_if(op.integer("distributed_mode", 0) != 0 || !op.flag("sync_mode", true) || op.flag("dc_asgd", false),
            "an asynchronous server");
  refuse_if(lists_any(op, "prefetch_var_name_to_block_id") || lists_any(op, "sparse_grad_to_param"),
            "serving sparse tables");
  const Graph round = round_of(op);
  const Values variables = variables_before(op);
  const Attributes attributes = {
      {"clients", op.integer("Fanin", 1)},
      {"names", mapped(variables, &Value::name)},
      {"accepts", mapped(in_slot(op.node().inputs, op.node().input_slots, "X"), &Value::name)}};
  op.emit_many(0, "Serve", mapped(variables, [&](const Value& variable) { return op.translated(variable); }),
               attributes, {op.body("body", round)});
}

// What servers do with the gradients that they are sent.
Value descend(Lowering& op) {
  return op.sub(op.input("Param"), op.mul(op.input("Grad"), only_element(op, op.input("LearningRate"))));
}

}  // namespace

bool communicates(const Node& node) {
  return node.dialect == dialect &&
         std::ranges::contains(Texts{"fetch_barrier", "listen_and_serv", "recv", "send", "send_barrier"}, node.op);
}

Definitions exchange() {
  return {
      {"fetch_barrier", "X", barrier("receiving")},
      {"listen_and_serv", "X", serve},
      {"recv", "X", receive},
      {"send", "X", send},
      {"send_barrier", "X", barrier("sending")},
      {"sgd", "Param LearningRate Grad -> ParamOut", result<descend>},
  };
}

}  // namespace nncv::paddle
