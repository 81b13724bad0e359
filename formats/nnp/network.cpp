#include "formats/nnp/network.h"

namespace nncv::nnp {
namespace {

template <class T>
Attribute one_or_list(const std::string& name, const std::vector<T>& values) {
  return values.size() == 1 ? Attribute(name, values[0]) : Attribute(name, values);
}

// With no schema, a value's spelling tells its type.
Attribute read_argument(const Message& arguments, const Field& field) {
  const std::string& name = field.name;
  if (field.kind == Field::Kind::message) return encoded({name, field.message.integers("dim")}, as_shape);
  const Texts words = arguments.texts(name);
  if (field.kind == Field::Kind::strings) return one_or_list(name, words);
  if (!std::ranges::all_of(words, [](const std::string& word) { return integer_of(word).has_value(); }))
    return one_or_list(name, arguments.reals(name));
  return encoded(one_or_list(name, arguments.integers(name)), std::isalpha(words[0][0]) != 0 ? as_truth : plain);
}

NetworkFunction read_function(const Message& message) try {
  NetworkFunction function{
      message.text("name"),      message.text("type"), message.texts("input"), message.texts("output"), {},
      message.texts("repeat_id")};
  for (const Field& group : message.fields)
    if (group.name.ends_with("_param"))
      for (const Field& field : group.message.fields)
        set_attribute(function.arguments, read_argument(group.message, field));
  return function;
} catch (Error& error) {
  error.blame({message.text("type"), message.text("name")});
  throw;
}

Variable read_variable(const Message& message) {
  Variable variable{message.text("name"), message.text("type") == "Parameter"};
  if (message.has("shape")) variable.shape = message.message("shape").integers("dim");
  variable.initializer = message.message("initializer");
  variable.loops = message.texts("repeat_id");
  return variable;
}

Field write_argument(const Attribute& argument) {
  const auto holds = [&]<class... T>() { return (std::holds_alternative<T>(argument.content) || ...); };
  if (argument.stored_type == as_shape) return shape_field(argument.name, argument.as<Ints>());
  if (argument.stored_type == as_truth) return number_field(argument.name, std::vector{argument.as<int64_t>() != 0});
  if (holds.operator()<std::string, Texts>()) return string_field(argument.name, argument.as<Texts>());
  if (holds.operator()<int64_t, Ints>()) return number_field(argument.name, argument.as<Ints>());
  return number_field(argument.name, argument.as<Reals>());
}

// A word starts at a capital beside a small letter, as in ONNXResize and TopKData, but for these.
std::string snake_name(std::string type) {
  static const std::map<std::string, std::string> irregular = {
      {"ReLU", "relu"},          {"LeakyReLU", "leaky_relu"},
      {"CReLU", "crelu"},        {"PReLU", "prelu"},
      {"SoftPlus", "softplus"},  {"CumSum", "cumsum"},
      {"CumProd", "cumprod"},    {"SearchSorted", "searchsorted"},
      {"ResetNaN", "reset_nan"}, {"Pow2Quantize", "pow2_quantize"},
  };
  if (irregular.contains(type)) return irregular.at(type);
  std::string name;
  for (size_t k = 0; k < type.size(); ++k) {
    const auto is_small = [&](size_t at) { return type[at] >= 'a' && type[at] <= 'z'; };
    const bool is_capital = type[k] >= 'A' && type[k] <= 'Z';
    if (is_capital && k > 0 && (is_small(k - 1) || is_small(k + 1))) name += '_';
    name += is_capital ? static_cast<char>(type[k] - 'A' + 'a') : type[k];
  }
  return name;
}

Field write_function(const NetworkFunction& function) {
  Message message{{string_field("name", {function.name}), string_field("type", {function.type}),
                   string_field("input", function.inputs), string_field("output", function.outputs)}};
  if (!function.arguments.empty())
    message.fields.push_back(
        message_field(snake_name(function.type) + "_param", {mapped(function.arguments, write_argument)}));
  return message_field("function", std::move(message));
}

Field write_variable(const Variable& variable) {
  Message message{
      {string_field("name", {variable.name}), string_field("type", {variable.is_parameter ? "Parameter" : "Buffer"})}};
  if (variable.shape) message.fields.push_back(shape_field("shape", *variable.shape));
  return message_field("variable", std::move(message));
}

}  // namespace

Attribute encoded(Attribute attribute, Encoding encoding) {
  attribute.stored_type = encoding;
  return attribute;
}

Network read_network(const Message& message) {
  Network network{message.text("name"), message.integer("batch_size")};
  for (const Message& loop : message.messages("repeat_info")) network.loops[loop.text("id")] = loop.integer("times");
  network.variables = mapped(message.messages("variable"), read_variable);
  network.functions = mapped(message.messages("function"), read_function);
  return network;
}

Message write_network(const Network& network) {
  const std::vector head = {string_field("name", {network.name}), number_field("batch_size", Ints{network.batch_size})};
  return {concat(concat(head, mapped(network.variables, write_variable)), mapped(network.functions, write_function))};
}

}  // namespace nncv::nnp
