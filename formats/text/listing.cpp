#include "formats/text/listing.h"

#include <complex>

#include "graph/names.h"
#include "graph/op.h"
#include "graph/walk.h"

namespace nncv {
namespace {

constexpr int64_t most_elements = 8;

std::string in_quotes(std::string_view text) { return fmt::format("{:?}", text); }

std::string identifier(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_./@'").contains(static_cast<char>(letter));
  };
  return std::ranges::all_of(name, is_plain) ? name : in_quotes(name);
}

// Nearly every number in a file is a float, which reads best with a float's digits.
std::string number(double value) {
  const auto narrow = static_cast<float>(value);
  return narrow == value ? fmt::to_string(narrow) : fmt::to_string(value);
}

std::string literal(const Tensor& tensor) {
  return tensor.count() > most_elements ? type_of(tensor).text()
                                        : fmt::format("{} {}", type_of(tensor), preview(tensor, most_elements));
}

std::string text_of(const Attribute& attribute) {
  const auto text = []<class T>(const T& content) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>)
      return "none";
    else if constexpr (std::is_same_v<T, double>)
      return number(content);
    else if constexpr (std::is_same_v<T, std::string>)
      return in_quotes(content);
    else if constexpr (std::is_same_v<T, Reals>)
      return fmt::format("[{}]", fmt::join(mapped(content, number), ", "));
    else if constexpr (std::is_same_v<T, Tensor>)
      return literal(content);
    else if constexpr (std::is_same_v<T, AttributeReference>)
      return "@" + identifier(content.name);
    else
      return fmt::format("{}", content);
  };
  return identifier(attribute.name) + "=" + std::visit(text, attribute.content);
}

// A core node has all its attributes, and the defaults among them say nothing.
bool is_default(const Node& node, const Attribute& attribute) {
  return node.dialect == core_dialect && std::ranges::contains(find_op(node.op)->attributes, attribute);
}

class Listing {
 public:
  Listing(const Graph& graph, const std::function<Type(const Value&)>& type_of) : names_(graph), type_of_(type_of) {
    write(graph, "graph " + identifier(graph.name.empty() ? "main" : graph.name), "");
  }

  std::string text;

 private:
  static bool is_literal(const Value& value) {
    return value.is_weight() && value.name().empty() && value.known()->count() <= most_elements;
  }

  [[nodiscard]] std::string use(const Value& value) const {
    if (!value) return "_";
    return is_literal(value) ? preview(*value.known(), most_elements) : identifier(names_(value));
  }

  [[nodiscard]] std::string declaration(const Value& value) const {
    if (!value || type_of_(value).dtype == DType::undefined) return use(value);
    return fmt::format("{}: {}", use(value), type_of_(value));
  }

  [[nodiscard]] Texts operands(const Node& node) const {
    Texts texts = mapped(node.inputs, [&](const Value& value) { return use(value); });
    if (node.input_slots.empty()) return texts;
    Texts slots;
    for (const Slot& slot : node.input_slots) {
      const std::string held = fmt::format("{}", fmt::join(first(texts, slot.count), ", "));
      if (slot.count > 0) slots.push_back(identifier(slot.name) + ": " + (slot.count == 1 ? held : "[" + held + "]"));
      texts = drop(texts, slot.count);
    }
    return slots;
  }

  void write(const Graph& graph, const std::string& title, const std::string& indent) {
    const auto declarations = [&](const Values& values) {
      return mapped(values, [&](const Value& value) { return declaration(value); });
    };
    text += fmt::format("{}{}({}) {{\n", indent, title, fmt::join(declarations(graph.inputs), ", "));
    if (indent.empty())
      for (const Value& weight : weights_of(graph))
        if (!is_literal(weight)) text += fmt::format("  weight {}\n", declaration(weight));
    for (const Constraint& constraint : graph.constraints)
      text += fmt::format("{}  require {}\n", indent, constraint.text());

    for (const Node& node : graph.nodes) {
      Texts arguments = operands(node);
      for (const Attribute& attribute : node.attributes)
        if (!is_default(node, attribute)) arguments.push_back(text_of(attribute));
      text += fmt::format("{}  {}{}{}({})\n", indent, fmt::join(declarations(node.outputs), ", "),
                          node.outputs.empty() ? "" : " = ", identifier(node.op), fmt::join(arguments, ", "));
      for (const Subgraph& subgraph : node.subgraphs)
        write(*subgraph.graph, identifier(subgraph.name), indent + "    ");
    }
    text += fmt::format("{0}  return {1}\n{0}}}\n", indent,
                        fmt::join(mapped(graph.outputs, [&](const Value& value) { return use(value); }), ", "));
  }

  ValueNames names_;
  const std::function<Type(const Value&)>& type_of_;
};

Texts element_texts(const Tensor& tensor) {
  const auto plain = [](auto value) { return fmt::to_string(value); };
  switch (kind_of(tensor.dtype())) {
    case Kind::string: return mapped(tensor.values<std::string>(), in_quotes);
    case Kind::boolean: return mapped(tensor.integers(), [](int64_t bit) { return fmt::to_string(bit != 0); });
    case Kind::signed_integer: return mapped(tensor.integers(), plain);
    case Kind::unsigned_integer: return mapped(tensor.values<uint64_t>(), plain);
    case Kind::complex:
      return mapped(tensor.values<std::complex<double>>(),
                    [](auto z) { return fmt::format("{:.6g}{:+.6g}j", z.real(), z.imag()); });
    default: return mapped(tensor.reals(), [](double value) { return fmt::format("{:.6g}", value); });
  }
}

}  // namespace

std::string listing(const Graph& graph, const std::function<Type(const Value&)>& type_of) {
  return Listing(graph, type_of).text;
}

std::string preview(const Tensor& tensor, int64_t most) {
  const int64_t shown = std::min(tensor.count(), most);
  const Texts texts = element_texts(tensor.take({shown}, iota(0, shown)));
  if (tensor.rank() == 0) return texts[0];
  return fmt::format("[{}{}]", fmt::join(texts, ", "), shown < tensor.count() ? ", ..." : "");
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const unsigned char letter : text)
    safe += std::iscntrl(letter) != 0 && letter != '\n' ? fmt::format("\\x{:02x}", letter)
                                                        : std::string(1, static_cast<char>(letter));
  return safe;
}

}  // namespace nncv
