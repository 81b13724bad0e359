#include "formats/nnp/executors.h"

namespace nncv::nnp {
namespace {

Texts names_of(const Message& document, std::string_view kind) {
  return mapped(document.messages(kind), [](const Message& message) { return message.text("name"); });
}

Message executor_for(const Message& message) {
  const Network network = unrolled(read_network(message));
  std::set<std::string> read, written;
  for (const NetworkFunction& function : network.functions) {
    read.insert(function.inputs.begin(), function.inputs.end());
    written.insert(function.outputs.begin(), function.outputs.end());
  }
  Message executor{{string_field("name", {network.name + "_executor"}), string_field("network_name", {network.name})}};
  for (const Variable& variable : network.variables) {
    const std::string& name = variable.name;
    if (variable.is_parameter || read.contains(name) == written.contains(name)) continue;
    executor.fields.push_back(port_field(read.contains(name) ? "data_variable" : "output_variable", name, name));
  }
  return executor;
}

// Optimizers and monitors know which of a training network's inputs are generated.
void take_generators(Message& executor, const Message& document) {
  std::set<std::string> generated;
  for (const Field& user : document.fields) {
    if (user.message.text("network_name") != executor.text("network_name")) continue;
    for (const Message& generator : user.message.messages("generator_variable"))
      if (generated.insert(generator.text("variable_name")).second)
        executor.fields.push_back(message_field("generator_variable", generator));
  }
  std::erase_if(executor.fields, [&](const Field& port) {
    return port.name == "data_variable" && generated.contains(port.message.text("variable_name"));
  });
}

void add_executor_for(Message& document, const std::string& network) {
  Message executor = executor_for(network_of(document, {{string_field("network_name", {network})}}));
  take_generators(executor, document);
  add_first_executor(document, std::move(executor));
}

}  // namespace

void choose_executor(Message& document, const ReadOptions& options, Diagnostics& diagnostics) {
  const Texts networks = names_of(document, "network");
  if (!options.network.empty() && !std::ranges::contains(networks, options.network))
    fail(code::usage, "the model has no network \"{}\"; it has {}", options.network, networks);

  const auto chosen = std::ranges::find_if(document.fields, [&](const Field& field) {
    return field.name == "executor" && (options.executor.empty() || field.message.text("name") == options.executor) &&
           (options.network.empty() || field.message.text("network_name") == options.network);
  });
  if (chosen != document.fields.end()) {
    std::rotate(std::ranges::find(document.fields, "executor", &Field::name), chosen, chosen + 1);
  } else if (!options.executor.empty()) {
    fail(code::usage, "the model has no executor \"{}\"{}; it has {}", options.executor,
         options.network.empty() ? "" : " for that network", names_of(document, "executor"));
  } else if (!options.network.empty()) {
    add_executor_for(document, options.network);
  } else if (networks.size() == 1) {
    diagnostics.emplace_back(Severity::warning, code::undefined_value,
                             fmt::format("no executor names the inputs and outputs of \"{}\", so they are the "
                                         "variables that no function writes and that none reads",
                                         networks[0]));
    add_executor_for(document, networks[0]);
  } else {
    fail(code::undefined_value, "no executor says which of the networks {} runs; pick one with --network", networks);
  }
}

const Message& first_executor(const Message& document) {
  const auto found = std::ranges::find(document.fields, "executor", &Field::name);
  return found == document.fields.end() ? document.message("executor") : found->message;
}

const Message& network_of(const Message& document, const Message& executor) {
  const std::string name = executor.text("network_name");
  for (const Message& network : document.messages("network"))
    if (network.text("name") == name) return network;
  fail(code::undefined_value, "the executor \"{}\" runs the network \"{}\", but the file has only {}",
       executor.text("name"), name, names_of(document, "network"));
}

Field port_field(std::string list, const std::string& variable_name, const std::string& data_name) {
  return message_field(std::move(list),
                       {{string_field("variable_name", {variable_name}), string_field("data_name", {data_name})}});
}

void add_first_executor(Message& document, Message executor) {
  document.fields.insert(std::ranges::find(document.fields, "executor", &Field::name),
                         message_field("executor", std::move(executor)));
}

}  // namespace nncv::nnp
