#include "formats/c/c.h"
#include "formats/c/memory.h"
#include "formats/c/syntax.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv::c {
namespace {

constexpr std::string_view banner = "/* Written by nncv. */\n";
constexpr std::string_view program =
#include "formats/c/program.inc"
    ;

constexpr std::string_view header_text = R"(#ifndef {macro}_H_INCLUDED
#define {macro}_H_INCLUDED

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* All the memory that a run writes, besides its outputs and a little stack. It is static. */
#define {macro}_ARENA_BYTES {bytes}

/* The number of elements of each input and output, which are row-major. */
{counts}
/* Returns 0, or 1 if an index is out of range or an integer is divided by 0.
   No two arrays may overlap, and nor may two runs, because they share the arena. */
{signature};

#ifdef __cplusplus
}}
#endif

#endif
)";

Path header_of(const Path& source) { return Path(source).replace_extension(".h"); }

// Inputs and outputs have the prefixes "in" and "out".
std::string prefix_for(const Path& path) {
  std::string stem = identifier(path.stem().string());
  const std::string first_word = stem.substr(0, stem.find('_'));
  return std::isdigit(stem[0]) != 0 || first_word == "in" || first_word == "out" ? "model_" + stem : stem;
}

std::string in_capitals(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

std::string setting_text(const Attribute& setting) {
  if (const auto* list = std::get_if<Ints>(&setting.content)) return fmt::format("{{{}}}", fmt::join(*list, ", "));
  if (const auto* real = std::get_if<double>(&setting.content))
    return literals(Tensor::scalar(DType::float64, *real))[0];
  if (const auto* text = std::get_if<std::string>(&setting.content)) return *text;
  return fmt::to_string(setting.as<int64_t>());
}

// A single number with no name stands where it is used.
bool is_literal(const Value& value) { return value.is_weight() && value.name().empty() && value.known()->count() == 1; }

class Writer {
 public:
  Writer(const Model& model, std::string prefix)
      : model_(model), graph_(model.graph), prefix_(std::move(prefix)), memory_(graph_) {
    if (memory_.byte_count() > INT32_MAX) fail(code::too_large, "the arena would take {} bytes", memory_.byte_count());
    UniqueNames unique;
    for (const Value& input : graph_.inputs) names_[input] = unique.claim("in_" + identifier(input.name()));
    for (const Value& output : graph_.outputs) names_[output] = unique.claim("out_" + identifier(output.name()));
    for (const Node& node : graph_.nodes)
      for (const Value& input : node.inputs)
        if (input && input.is_weight() && !is_literal(input) && !names_.contains(input))
          names_[input] =
              unique.claim(prefix_ + "_w_" + identifier(input.name().empty() ? node.origin.node : input.name()));
  }

  [[nodiscard]] std::string header() const {
    std::string counts;
    for (const Value& value : parameters())
      counts += fmt::format("#define {} {} /* {}: {} */\n", count_macro(value), product(value.extents()),
                            for_comment(value.name()), value.type());
    return fmt::format(header_text, fmt::arg("macro", in_capitals(prefix_)), fmt::arg("bytes", memory_.byte_count()),
                       fmt::arg("counts", counts), fmt::arg("signature", signature()));
  }

  [[nodiscard]] std::string source(const std::string& header_name) const {
    std::string text =
        fmt::format("#include \"{}\"\n\n#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n\n", header_name);
    return text + prefixed(model_.remainder) + weights() + arena() + run() + main();
  }

 private:
  [[nodiscard]] Values parameters() const { return concat(graph_.inputs, graph_.outputs); }
  [[nodiscard]] bool is_input(const Value& value) const { return std::ranges::contains(graph_.inputs, value); }
  [[nodiscard]] std::string count_macro(const Value& value) const {
    return in_capitals(fmt::format("{}_{}_COUNT", prefix_, names_.at(value)));
  }

  /// Gives the kernels' symbols this file's prefix, and fills in the parts that are named.
  [[nodiscard]] std::string prefixed(std::string_view code,
                                     const std::map<std::string_view, std::string>& parts = {}) const {
    return with_words(code, [&](std::string_view word) {
      if (!word.starts_with(own_prefix)) return std::string(word);
      word.remove_prefix(own_prefix.size());
      return parts.contains(word) ? parts.at(word) : fmt::format("{}_{}", prefix_, word);
    });
  }

  [[nodiscard]] std::string signature() const {
    const Texts declared = mapped(parameters(), [&](const Value& value) {
      return fmt::format("{}{} *{}", is_input(value) ? "const " : "", type_name(value.dtype()), names_.at(value));
    });
    const std::string start = fmt::format("int {}_run(", prefix_);
    return start + (declared.empty() ? "void" : wrapped(declared, start.size(), 4)) + ")";
  }

  [[nodiscard]] std::string weights() const {
    std::string text;
    for (const Value& weight : weights_of(graph_)) {
      if (is_literal(weight)) continue;
      text +=
          fmt::format("/* {} */\nstatic const {} {}[{}] = {{\n  {}\n}};\n\n", weight.type(), type_name(weight.dtype()),
                      names_.at(weight), weight.known()->count(), wrapped(literals(*weight.known()), 2, 2));
    }
    return text;
  }

  [[nodiscard]] std::string arena() const {
    if (memory_.pools().empty()) return "";
    std::string text = "static struct {\n";
    for (const auto& [dtype, count] : memory_.pools())
      text += fmt::format("  {} {}[{}];\n", type_name(dtype), short_name(dtype), count);
    return text + fmt::format("}} {}_arena;\n\n", prefix_);
  }

  [[nodiscard]] std::string argument(const Value& value) const {
    if (!value) return "NULL";
    if (is_literal(value))
      return fmt::format("(const {}[]){{{}}}", type_name(value.dtype()), literals(*value.known())[0]);
    if (names_.contains(value)) return names_.at(value);
    if (const Value output = memory_.output_holding(value)) return names_.at(output);
    return fmt::format("{}_arena.{} + {}", prefix_, short_name(value.dtype()), memory_.offset_of(value));
  }

  [[nodiscard]] std::string call(const Node& node, int64_t number) const {
    const AttributeReader attributes(node.attributes);
    const bool is_checked = attributes.flag(can_fail);
    attributes.ignore({works_in_place});

    std::string text;
    Texts arguments = mapped(concat(node.outputs, node.inputs), [&](const Value& value) { return argument(value); }),
          fields;
    for (const Attribute& setting : attributes.unread()) {
      if (node.name.empty())
        arguments.push_back(fmt::format("/* {} */ {}", setting.name, setting_text(setting)));
      else
        fields.push_back(fmt::format(".{} = {}", setting.name, setting_text(setting)));
    }
    if (!fields.empty()) {
      text = fmt::format("  static const {} step{} = {{", prefixed(node.name), number);
      text += wrapped(fields, text.size(), 6) + "};\n";
      arguments.push_back(fmt::format("&step{}", number));
    }
    const std::string start = fmt::format("  {}{}(", is_checked ? "if (!" : "", prefixed(node.op));
    return text + start + wrapped(arguments, start.size(), 6) + (is_checked ? ")) return 1;\n" : ");\n");
  }

  [[nodiscard]] std::string run() const {
    std::string text = signature() + " {\n";
    ValueSet used;
    for (const Node& node : graph_.nodes)
      for (const Value& value : concat(node.inputs, node.outputs)) used.insert(value);
    for (const Value& value : parameters())
      if (!used.contains(value)) text += fmt::format("  (void){};\n", names_.at(value));

    for (int64_t k = 0; k < std::ssize(graph_.nodes); ++k) {
      const Origin& origin = graph_.nodes[k].origin;
      if (k == 0 || origin != graph_.nodes[k - 1].origin) {
        const std::string op = for_comment(origin.op);
        text += fmt::format("  /* {} {} */\n", op.substr(1, op.size() - 2), for_comment(origin.node));
      }
      text += call(graph_.nodes[k], k + 1);
      if (k + 1 == std::ssize(graph_.nodes) || origin != graph_.nodes[k + 1].origin) text += "\n";
    }
    return text + "  return 0;\n}\n";
  }

  [[nodiscard]] std::string main() const {
    Texts buffers, reads, writes, names;
    for (const Value& value : parameters()) {
      const std::string& name = names.emplace_back(names_.at(value));
      const int64_t count = product(value.extents());
      buffers.push_back(
          fmt::format("  static {} {}[{}];", type_name(value.dtype()), name, std::max<int64_t>(count, 1)));
      (is_input(value) ? reads : writes)
          .push_back(fmt::format("  if (!{}_transfer(paths[{}], {}, {}, {})) return 2;", prefix_, names.size(),
                                 is_input(value), name, count * size_of(value.dtype())));
    }
    const auto lines = [](const Texts& texts) { return fmt::format("{}", fmt::join(texts, "\n")); };
    return prefixed(program, {{"BUFFERS", lines(buffers)},
                              {"COUNT", fmt::to_string(names.size() + 1)},
                              {"USAGE", fmt::format("\" {}\"", fmt::join(names, " "))},
                              {"READS", lines(reads)},
                              {"ARGUMENTS", wrapped(names, 20, 6)},
                              {"WRITES", lines(writes)}});
  }

  const Model& model_;
  const Graph& graph_;
  std::string prefix_;
  Memory memory_;
  ValueMap<std::string> names_;
};

}  // namespace

void write(const Model& model, const Path& path) {
  const std::string header_name = header_of(path).filename();
  const auto breaks_include = [](unsigned char letter) {
    return std::iscntrl(letter) != 0 || std::string_view("\"'\\?").contains(letter);
  };
  if (header_of(path) == path || std::ranges::any_of(header_name, breaks_include))
    fail(code::usage, "C source cannot include a header called {:?}; give the result another name", header_name);
  const Writer writer(model, prefix_for(path));
  write_file(header_of(path), {banner, writer.header()});
  write_file(path, {banner, writer.source(header_name)});
}

// A checkout may have changed the line's end.
bool recognizes(std::string_view bytes) { return bytes.starts_with(banner.substr(0, banner.size() - 1)); }

std::vector<Path> companions(const Path& source) {
  const Path header = header_of(source);
  return recognizes(map_file(header).view) ? std::vector{header} : std::vector<Path>{};
}

}  // namespace nncv::c
