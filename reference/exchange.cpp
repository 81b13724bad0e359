// These kernels compute nothing, but hand their operands to an `rpc::Exchange`.
#include "reference/families.h"
#include "reference/rpc_exchange.h"

namespace nncv::reference {
namespace {

using rpc::Exchange;

void send(Call& call) { Exchange::current().send(call.text("name"), call.input(0)); }

void receive(Call& call) {
  const Tensor tensor = Exchange::current().receive(call.text("name"));
  const Type& declared = call.node().outputs[0].type();
  if (!rpc::fits(tensor, declared))
    fail(code::call_failed, "\"{}\" arrives as {}, but is declared as {}", call.text("name"), type_of(tensor),
         declared);
  call.set_output(0, tensor);
}

void barrier(Call& call) {
  Exchange& exchange = Exchange::current();
  call.text("after") == "sending" ? exchange.end_sending() : exchange.end_receiving();
}

/// What a server's body exchanges variables with: the server itself.
struct OwnVariables : Exchange {
  void send(const std::string& name, const Tensor& tensor) override { variables.insert_or_assign(name, tensor); }
  Tensor receive(const std::string& name) override {
    if (!variables.contains(name)) fail(code::undefined_value, "no client has sent \"{}\"", name);
    return variables.at(name);
  }
  rpc::Variables variables;
};

void serve(Call& call) {
  rpc::Service service{call.integer("clients"), {}, {}, [&](rpc::Variables variables) {
                         OwnVariables own;
                         own.variables = std::move(variables);
                         std::ignore = call.run("body", {});
                         return std::move(own.variables);
                       }};
  const Texts names = call.texts("names");
  for (int64_t k = 0; k < call.input_count(); ++k) service.variables.emplace(names[k], call.input(k));
  for (const Node& node : call.node().subgraph("body").nodes)
    if (node.op == "Receive") service.accepted[AttributeReader(node.attributes).text("name")] = node.outputs[0].type();
  for (const std::string& name : call.texts("accepts")) service.accepted.try_emplace(name);
  Exchange::current().serve(std::move(service));
}

}  // namespace

Kernels exchange() { return {{"Barrier", barrier}, {"Receive", receive}, {"Send", send}, {"Serve", serve}}; }

}  // namespace nncv::reference
