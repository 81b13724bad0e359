#include "formats/text/dot.h"

#include "formats/text/scanner.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv {
namespace {

constexpr size_t widest_cell = 36;
constexpr std::string_view settings =
    R"(  graph [fontname="Helvetica", fontsize=11, nodesep=0.25, ranksep=0.3, compound=true]
  node [fontname="Helvetica", fontsize=11, shape=plain]
  edge [color="#555555", arrowsize=0.6]
)";

// Graphviz reads entities first, and then backslashes.
std::string label(std::string_view text) {
  const std::string quoted = text::quoted_text(text);
  const std::string cut = fmt::format("{:.{}}", quoted.substr(1, quoted.size() - 2), widest_cell);
  std::string safe;
  for (const char letter : cut) {
    if (std::string_view("&<>\"[]").contains(letter))
      safe += fmt::format("&#{};", static_cast<int>(letter));
    else
      safe += std::string(letter == '\\' ? 2 : 1, letter);
  }
  return cut.size() + 2 < quoted.size() ? safe + "..." : safe;
}

// An op has the same pale colour in every drawing.
std::string colour_of(std::string_view op) {
  const unsigned hash =
      std::ranges::fold_left(op, 0U, [](unsigned sum, unsigned char letter) { return (sum * 31) + letter; });
  return fmt::format("{:.2f} 0.2 1", (hash % 97) / 97.0);
}

std::string row(const std::string& colour, const std::string& title, const std::string& detail) {
  return fmt::format(R"(<tr><td bgcolor="{0}" align="left">{1}</td><td bgcolor="{0}" align="right">{2}</td></tr>)",
                     colour, title, detail);
}

class Drawing {
 public:
  Drawing(const Graph& graph, const TypeOf& type_of, const std::function<bool(const Value&)>& is_constant)
      : names_(graph), type_of_(type_of), is_constant_(is_constant) {
    for_each_node(graph, [&](const Node& node) {
      for (const Value& value : variables(node.inputs)) ++uses_[value];
      for (const Subgraph& subgraph : node.subgraphs)
        for (const Value& value : variables(subgraph.graph->outputs)) ++uses_[value];
    });
    for (const Value& output : graph.outputs) ++uses_[output];
    const std::string layout = draw(graph);
    text = fmt::format("digraph {{\n{}{}{}{}}}\n", settings, layout, box_lines(), fmt::join(edges_, ""));
  }

  std::string text;

 private:
  /// The distinct values among these that are not constant.
  [[nodiscard]] Values variables(const Values& values) const {
    Values kept;
    ValueSet seen;
    for (const Value& value : values)
      if (value && !is_constant_(value) && seen.insert(value).second) kept.push_back(value);
    return kept;
  }

  int64_t add_box(std::string& layout, const Values& sources) {
    const int64_t box = std::ssize(rows_);
    rows_.emplace_back();
    layout += fmt::format("  n{}\n", box);
    for (const Value& source : sources)
      if (boxes_.contains(source)) edges_.push_back(fmt::format("  n{} -> n{}\n", boxes_.at(source), box));
    return box;
  }

  int64_t add_end(std::string& layout, const Value& value, const Values& sources) {
    const int64_t box = add_box(layout, sources);
    rows_[box] = row("#dddddd", "<i>" + label(names_(value)) + " </i>", label(type_of_(value).text()));
    return box;
  }

  // The op with the shape of its weight, and the shape of its first result.
  [[nodiscard]] std::string op_row(const Node& node) const {
    std::string title = "<b>" + label(node.op) + " </b>";
    const auto weight = std::ranges::find_if(node.inputs, [&](const Value& input) {
      return input && is_constant_(input) && type_of_(input).shape && type_of_(input).shape->size() > 1;
    });
    if (weight != node.inputs.end())
      title += fmt::format(R"(<font color="#666666">{}</font>)",
                           label(fmt::format("{}", fmt::join(*type_of_(*weight).shape, "×"))));
    const Values results = variables(node.outputs);
    const auto shape = results.empty() ? std::nullopt : type_of_(results[0]).shape;
    return row(colour_of(node.op), title, shape ? label(fmt::format("{}", *shape)) : "");
  }

  /// Returns the lines that say which box lies in which block.
  std::string draw(const Graph& graph) {
    std::string layout;
    for (const Value& input : variables(graph.inputs)) boxes_[input] = add_end(layout, input, {});
    ValueSet ends_of_runs;
    for (const Node& node : graph.nodes) {
      const Values sources = variables(node.inputs), results = variables(node.outputs);
      if (results.empty() && !node.outputs.empty()) continue;
      const bool continues = sources.size() == 1 && ends_of_runs.erase(sources[0]) > 0 && node.subgraphs.empty();
      const int64_t box = continues ? boxes_.at(sources[0]) : add_box(layout, sources);
      rows_[box] += op_row(node);
      for (const Subgraph& subgraph : node.subgraphs) layout += block(subgraph, box);

      Values read = results;
      std::erase_if(read, [&](const Value& result) { return !uses_.contains(result); });
      for (const Value& result : results) boxes_[result] = box;
      if (read.size() == 1 && uses_.at(read[0]) == 1) ends_of_runs.insert(read[0]);
    }
    for (const Value& output : graph.outputs) add_end(layout, output, {output});
    return layout;
  }

  std::string block(const Subgraph& subgraph, int64_t owner) {
    const std::string layout = draw(*subgraph.graph);
    if (layout.empty()) return "";
    edges_.push_back(
        fmt::format("  n{0} -> n{1} [ltail=cluster{2}, style=dashed]\n", rows_.size() - 1, owner, ++blocks_));
    return fmt::format("  subgraph cluster{} {{\n  label=<{} >\n  style=rounded\n{}  }}\n", blocks_,
                       label(subgraph.name), layout);
  }

  [[nodiscard]] std::string box_lines() const {
    std::string lines;
    for (size_t box = 0; box < rows_.size(); ++box)
      lines += fmt::format(R"(  n{} [label=<<table cellborder="0" cellspacing="0" color="#888888">{}</table>>]{})", box,
                           rows_[box], "\n");
    return lines;
  }

  ValueNames names_;
  const TypeOf& type_of_;
  const std::function<bool(const Value&)>& is_constant_;
  ValueMap<int64_t> uses_;
  /// The box that last wrote each value.
  ValueMap<int64_t> boxes_;
  Texts rows_, edges_;
  int64_t blocks_ = 0;
};

}  // namespace

std::string drawing(const Graph& graph, const TypeOf& type_of, const std::function<bool(const Value&)>& is_constant) {
  return Drawing(graph, type_of, is_constant).text;
}

}  // namespace nncv
