#include "converters/torch/code/forward.h"

#include "graph/base/tables.h"

namespace nncv::torch {
namespace {

constexpr int64_t line_width = 88, indent_width = 4;

Ints variables_in(const Code& code) { return marks_in(code, Mark::variable); }

Code variable_list(const Ints& variables) {
  return joined(mapped(variables, [](int64_t variable) { return mark(Mark::variable, variable); }));
}

bool is_easy_to_read(const Code& code, int64_t depth) {
  constexpr int64_t deepest = 3, room_for_target = 16;
  int64_t nesting = 0, most = 0;
  for (const char letter : code) most = std::max(most, nesting += int{letter == '('} - int{letter == ')'});
  const Code shortest = with_marks_replaced(code, Mark::variable, [](int64_t) { return "xx"; });
  return most <= deepest && std::ssize(shortest) + (indent_width * (depth + 2)) + room_for_target <= line_width;
}

/// A body assigns to the variables that it shares only in its last line, so within one, any order of lines is right.
void inline_temporaries(std::vector<Line>& lines, const std::vector<Variable>& variables) {
  HashMap<int64_t, int64_t> reads, writes;
  for (const Line& line : lines) {
    for (const int64_t variable : variables_in(line.code)) ++reads[variable];
    for (const int64_t variable : line.targets) ++writes[variable];
  }
  HashMap<int64_t, Line*> temporaries;
  for (Line& line : lines) {
    for (const int64_t variable : variables_in(line.code)) {
      const auto found = temporaries.find(variable);
      if (found == temporaries.end() || found->second->body != line.body || line.code.starts_with("while ")) continue;
      const Code merged = with_marks_replaced(line.code, Mark::variable, [&](int64_t other) {
        return other == variable ? found->second->code : mark(Mark::variable, other);
      });
      const bool is_alias =
          line.code == mark(Mark::variable, variable) || line.code == "return " + mark(Mark::variable, variable);
      if (!is_alias && (!variables[variable].role.empty() || !is_easy_to_read(merged, line.depth))) continue;
      line.code = merged;
      found->second->code.clear();
    }
    const bool assigns_one = line.targets.size() == 1 && !line.is_loop;
    if (assigns_one && reads[line.targets[0]] == 1 && writes[line.targets[0]] == 1)
      temporaries[line.targets[0]] = &line;
  }
  std::erase_if(lines, [](const Line& line) { return line.code.empty(); });
}

/// Gives each variable a name that no other has while it is needed.
class Namer {
 public:
  Namer(const Forward& forward, const std::vector<Variable>& variables) : variables_(variables) {
    const std::vector<Line>& lines = forward.lines;
    HashMap<int64_t, int64_t> first_writes;
    // The first and the last line of each loop that is open.
    std::vector<std::pair<int64_t, int64_t>> loops;
    for (int64_t at = 0; at < std::ssize(lines); ++at) {
      std::erase_if(loops, [&](const auto& loop) { return loop.second < at; });
      if (lines[at].is_loop || lines[at].code.starts_with("while ")) {
        int64_t end = at;
        while (end + 1 < std::ssize(lines) && lines[end + 1].depth > lines[at].depth) ++end;
        loops.emplace_back(at, end);
      }
      const Ints reads = variables_in(lines[at].code);
      is_read_.insert(reads.begin(), reads.end());
      for (const int64_t variable : lines[at].targets) first_writes.try_emplace(variable, at);
      for (const int64_t variable : concat(reads, lines[at].targets)) {
        const int64_t born = first_writes.contains(variable) ? first_writes.at(variable) : -1;
        const auto outermost = std::ranges::find_if(loops, [&](const auto& loop) { return loop.first > born; });
        ends_[variable] = std::max(ends_[variable], outermost != loops.end() ? outermost->second + 1 : at);
      }
    }
    for (const int64_t parameter : forward.parameters) claim(parameter, -1);
  }

  [[nodiscard]] const std::string& operator()(int64_t variable) const { return names_.at(variable); }

  std::string target(int64_t variable, int64_t line) {
    if (!is_read_.contains(variable)) return "_";
    return names_.contains(variable) ? names_.at(variable) : claim(variable, line);
  }

 private:
  std::string claim(int64_t variable, int64_t line) {
    const auto is_free = [&](const std::string& name) {
      return !held_until_.contains(name) || held_until_.at(name) <= line;
    };
    const Variable& facts = variables_[variable];
    std::string name = facts.role;
    for (const char* plain : {"x", "y", "z"})
      if (name.empty() && is_free(plain)) name = plain;
    if (name.empty()) name = facts.origin.empty() ? "t" : facts.origin;
    const std::string stem = name;
    for (int64_t number = 2; !is_free(name); ++number) name = fmt::format("{}{}", stem, number);
    held_until_[name] = std::max(ends_[variable], line + 1);
    return names_[variable] = name;
  }

  const std::vector<Variable>& variables_;
  HashMap<int64_t, int64_t> ends_;
  HashSet<int64_t> is_read_;
  HashMap<int64_t, std::string> names_;
  HashMap<std::string, int64_t> held_until_;
};

/// Of "x, y = x, z", only "y = z" is left.
void drop_idle_assignments(Codes& targets, Code& code) {
  Codes sources = items_of(code);
  if (sources.size() != targets.size()) return;
  for (int64_t k = std::ssize(targets) - 1; k >= 0; --k)
    if (targets[k] == sources[k] && targets.size() > 1)
      std::tie(targets, sources) = std::pair(erased(targets, k), erased(sources, k));
  code = joined(sources);
}

/// Items that do not fit on a line get one each.
std::string wrapped(const std::string& opening, const Texts& items, const std::string& closing,
                    const std::string& indent) {
  const std::string line = indent + opening + joined(items) + closing;
  if (std::ssize(line) <= line_width) return line + "\n";
  return fmt::format("{0}{1}\n{0}    {2},\n{0}{3}\n", indent, opening, fmt::join(items, ",\n    " + indent), closing);
}

std::string signature_of(const Forward& forward, const Namer& names, const std::vector<Variable>& variables) {
  std::string text =
      wrapped("def forward(", concat(Texts{"self"}, mapped(forward.parameters, std::cref(names))), "):", "    ");
  if (std::ranges::none_of(forward.lines, [](const Line& line) { return line.code.contains("=device"); })) return text;
  const auto tensor = std::ranges::find_if(forward.parameters, [&](int64_t parameter) {
    return variables[parameter].type.is_tensor() && variables[parameter].type.dtype != DType::undefined;
  });
  return text +
         fmt::format("        device = {}\n", tensor != forward.parameters.end() ? names(*tensor) + ".device" : "None");
}

}  // namespace

std::string text_of(Forward forward, const std::vector<Variable>& variables) {
  forward.lines.emplace_back(Ints(),
                             forward.results.empty() ? "return ()" : "return " + variable_list(forward.results));
  inline_temporaries(forward.lines, variables);
  Namer names(forward, variables);

  std::string text = signature_of(forward, names, variables), last_shape;
  for (const auto [at, line] : std::views::enumerate(forward.lines)) {
    const std::string indent(indent_width * (line.depth + 2), ' ');
    Code code = with_marks_replaced(line.code, Mark::variable, std::cref(names));
    Codes written = mapped(line.targets, [&](int64_t variable) { return names.target(variable, at); });
    if (!line.is_loop) drop_idle_assignments(written, code);
    const Code targets = joined(written);
    // A body must keep a line.
    const bool is_alone =
        at > 0 && forward.lines[at - 1].depth < line.depth && forward.lines[at + 1].depth < line.depth;
    if (targets == code && !is_alone) continue;
    if (line.is_loop)
      code = fmt::format("for {} in {}:", targets, code);
    else if (!targets.empty() && !code.starts_with(targets + ".append("))  // That writes its target in place.
      code = targets == code ? "pass" : fmt::format("{} = {}", targets, code);

    const auto shape =
        line.targets.empty() || line.is_loop ? forward.shapes.end() : forward.shapes.find(line.targets[0]);
    if (shape != forward.shapes.end() && std::exchange(last_shape, shape->second) != shape->second)
      code += "  # " + last_shape;
    text += indent + code + "\n";
  }
  return text;
}

}  // namespace nncv::torch
