#include "converters/torch/code/module.h"

#include "converters/torch/code/identifiers.h"
#include "graph/base/numbers.h"
#include "graph/names.h"
#include "passes/blocks/blocks.h"

namespace nncv::torch {
namespace {

int64_t place_among(Ints& known, HashMap<int64_t, int64_t>& places, int64_t number) {
  const auto [entry, is_new] = places.try_emplace(number, std::ssize(known));
  if (is_new) known.push_back(number);
  return entry->second;
}

std::string shape_comment(const Variable& variable) {
  constexpr size_t longest = 44;
  const std::string text =
      variable.type.is_tensor() && variable.type.shape ? fmt::format("{}", *variable.type.shape) : "";
  return text.size() <= longest && std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })
             ? text
             : "";
}

/// Whether a call takes the one result of the call before it, and else the same arguments. If so, where.
std::optional<int64_t> carried_argument(const Line& before, const Line& line, const HashMap<int64_t, int64_t>& reads) {
  if (before.targets.size() != 1 || line.targets.size() != 1 || reads.at(before.targets[0]) != 1) return std::nullopt;
  const Ints earlier = marks_in(before.code, Mark::variable), own = marks_in(line.code, Mark::variable);
  const int64_t position = std::ranges::find(own, before.targets[0]) - own.begin();
  if (earlier.size() != own.size() || position == std::ssize(own) || erased(earlier, position) != erased(own, position))
    return std::nullopt;
  return position;
}

/// By how much each of some whole numbers is larger than another, if that is the same whole factor.
std::optional<int64_t> factor_between(const Codes& small, const Codes& large) {
  std::optional<int64_t> factor;
  for (const auto [a, b] : std::views::zip(small, large)) {
    const auto low = parse_number<int64_t>(a), high = parse_number<int64_t>(b);
    if (!low || !high || *low <= 1 || *high % *low != 0 || factor.value_or(*high / *low) != *high / *low)
      return std::nullopt;
    factor = *high / *low;
  }
  return factor;
}

Code listed_constructions(const Codes& items) {
  Codes runs;
  for (const auto run : items | std::views::chunk_by(std::equal_to{}))
    runs.push_back(run.size() == 1 ? run[0] : fmt::format("*({} for _ in range({}))", run[0], run.size()));
  if (runs.size() == 1) return "nn.ModuleList" + runs[0].substr(1);
  return fmt::format("nn.ModuleList([\n            {},\n        ])", fmt::join(runs, ",\n            "));
}

}  // namespace

Piece::Piece(Forward lines, Texts its_scope, const Script& script)
    : forward(std::move(lines)), scope(std::move(its_scope)) {
  HashMap<int64_t, int64_t> variable_places, member_places;
  const auto variable = [&](int64_t number) {
    return fmt::format("v{}", place_among(variables, variable_places, number));
  };
  const auto member = [&](int64_t number) {
    const Member& held = script.members[number];
    return fmt::format("m{}:{}/{}", place_among(members, member_places, number), held.type, held.arguments.size());
  };
  form = joined(mapped(forward.parameters, variable));
  for (const Line& line : forward.lines) {
    const Code code =
        with_marks_replaced(with_marks_replaced(line.code, Mark::variable, variable), Mark::member, member);
    form += fmt::format("\n{} {} = {}", line.depth, mapped(line.targets, variable), code);
  }
  form += "\n" + joined(mapped(forward.results, variable));
}

Module::Module(std::string name, const std::vector<Piece>& pieces, Script& script)
    : name_(std::move(name)), script_(script), members_(pieces[0].members), forward_(pieces[0].forward) {
  for (const auto [k, variable] : std::views::enumerate(pieces[0].variables)) {
    const Texts shapes =
        mapped(pieces, [&](const Piece& piece) { return shape_comment(script.variables[piece.variables[k]]); });
    if (!shapes[0].empty() && std::ranges::count(shapes, shapes[0]) == std::ssize(shapes))
      forward_.shapes[variable] = shapes[0];
  }
  // A name that only the first piece has would mislead.
  const bool has_names = pieces.size() == 1 || !pieces[0].scope.empty();
  gather_lists(has_names);
  name_attributes(pieces[0].scope, has_names);

  HashMap<int64_t, Code> mentions;
  for (const auto& [places, own_name] : attributes_) {
    const Codes made = mapped(places, [&](int64_t place) { return construction(place, pieces); });
    constructions_ +=
        fmt::format("        self.{} = {}\n", own_name, places.size() == 1 ? made[0] : listed_constructions(made));
    for (const auto [k, place] : std::views::enumerate(places))
      mentions[members_[place]] = places.size() == 1 ? "self." + own_name : fmt::format("self.{}[{}]", own_name, k);
  }
  for (Line& line : forward_.lines) {
    line.code = with_marks_replaced(line.code, Mark::member, [&](int64_t member) { return mentions.at(member); });
    if (line.is_loop && line.code.starts_with("self.") && line.code.ends_with("[0]"))
      line.code.resize(line.code.size() - 3);
  }
}

// Blocks that follow each other make a list, and a loop if each hands its result to the next.
void Module::gather_lists(bool has_names) {
  HashMap<int64_t, int64_t> reads, places;
  for (const auto [place, member] : std::views::enumerate(members_)) places[member] = place;
  for (const int64_t result : forward_.results) ++reads[result];
  for (const Line& line : forward_.lines)
    for (const int64_t variable : marks_in(line.code, Mark::variable)) ++reads[variable];
  const auto block_in = [&](const Line& line) -> const Member* {
    const Ints held = marks_in(line.code, Mark::member);
    return !held.empty() && script_.members[held[0]].is_block ? &script_.members[held[0]] : nullptr;
  };
  const auto belong_together = [&](const Line& a, const Line& b) {
    const Member *one = block_in(a), *other = block_in(b);
    if (one == nullptr || other == nullptr) return false;
    const auto owner = [&](const Texts& scope) { return has_names ? first(scope, std::ssize(scope) - 1) : Texts(); };
    return owner(one->scope) == owner(other->scope) && (one->type == other->type || carried_argument(a, b, reads));
  };

  std::vector<Line> lines;
  std::vector<bool> is_listed(members_.size());
  for (const auto run : forward_.lines | std::views::chunk_by(belong_together)) {
    const Ints held = mapped(run, [](const Line& line) { return concat(marks_in(line.code, Mark::member), {-1})[0]; });
    const auto carried = run.size() > 1 ? carried_argument(run[0], run[1], reads) : std::nullopt;
    const bool loops = carried && std::ranges::all_of(run | std::views::pairwise, [&](const auto& pair) {
                         return carried_argument(std::get<0>(pair), std::get<1>(pair), reads) == carried;
                       });
    if (run.size() > 1)
      attributes_.emplace_back(
          mapped(held, [&](int64_t member) { return is_listed[places.at(member)] = true, places.at(member); }));
    if (!loops) {
      lines.insert(lines.end(), run.begin(), run.end());
      continue;
    }
    const int64_t state = run.back().targets[0], block = std::ssize(script_.variables), body = -block;
    script_.variables.push_back({.role = "block"});
    const Ints arguments = marks_in(run[0].code, Mark::variable);
    const auto marked = [](int64_t variable) { return mark(Mark::variable, variable); };
    const int64_t start = std::ssize(script_.variables);
    script_.variables.emplace_back();
    lines.emplace_back(Ints{start}, marked(arguments[*carried]));
    lines.emplace_back(Ints{block}, mark(Mark::member, held[0]), true);
    lines.emplace_back(Ints{start}, call(marked(block), mapped(replaced(arguments, *carried, start), marked)), false, 1,
                       body);
    lines.emplace_back(Ints{state}, marked(start));
    if (forward_.shapes.contains(arguments[*carried])) forward_.shapes[start] = forward_.shapes[arguments[*carried]];
  }
  forward_.lines = std::move(lines);
  for (int64_t place = 0; place < std::ssize(members_); ++place)
    if (!is_listed[place]) attributes_.emplace_back(Ints{place});
  std::ranges::sort(attributes_, {}, &Attribute::places);
}

// Each gets as few of its scope's last words as tell it from the others.
void Module::name_attributes(const Texts& scope, bool has_names) {
  const std::vector<Texts> paths = mapped(attributes_, [&](const Attribute& attribute) {
    const Texts& own = member_at(attribute.places[0]).scope;
    const Texts path =
        attribute.places.size() > 1 ? blocks::common_scope(own, member_at(attribute.places[1]).scope) : own;
    return has_names ? drop(path, std::ssize(blocks::common_scope(path, scope))) : Texts();
  });
  std::map<Texts, int64_t> endings;
  for (const Texts& path : paths)
    for (int64_t words = 1; words <= std::ssize(path); ++words) ++endings[last(path, words)];

  std::map<std::string, int64_t> counts, numbers;
  for (const auto [attribute, path] : std::views::zip(attributes_, paths)) {
    int64_t words = 1;
    while (words < std::ssize(path) && (endings[last(path, words)] > 1 || blocks::is_number(last(path, words)[0]) ||
                                        last(path, words)[0] == "self"))
      ++words;
    attribute.name = identifier(last(path, words));
    if (attribute.name.empty())
      attribute.name = attribute.places.size() > 1 ? "blocks" : member_at(attribute.places[0]).stem;
    ++counts[attribute.name];
  }
  UniqueNames unique;
  for (Attribute& attribute : attributes_) {
    const std::string& stem = attribute.name;
    const char* gap = blocks::is_number(stem.substr(stem.size() - 1)) ? "_" : "";
    attribute.name = unique.claim(counts[stem] == 1 ? stem : fmt::format("{}{}{}", stem, gap, ++numbers[stem]));
  }
}

Code Module::argument(int64_t place, int64_t position, const std::vector<Piece>& pieces) {
  const Codes values = mapped(
      pieces, [&](const Piece& piece) { return script_.members[piece.members[place]].arguments[position].value; });
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return values[0];
  for (const Parameter& known : parameters_)
    if (known.values == values) return known.argument.label;
  for (const Parameter& known : parameters_)
    if (const auto factor = factor_between(known.values, values))
      return fmt::format("{} * {}", *factor, known.argument.label);

  Argument own = member_at(place).arguments[position];
  const auto is_taken = [&](const Parameter& known) { return known.argument.label == own.label; };
  const std::string stem = own.label;
  for (int64_t number = 2; std::ranges::any_of(parameters_, is_taken); ++number)
    own.label = fmt::format("{}{}", stem, number);
  return parameters_.emplace_back(own, place, position, values).argument.label;
}

Code Module::construction(int64_t place, const std::vector<Piece>& pieces) {
  const Member& member = member_at(place);
  Codes positional, named;
  for (const auto [position, given] : std::views::enumerate(member.arguments)) {
    const Code value = argument(place, position, pieces);
    given.usual.empty() ? positional.push_back(value) : named.push_back(keyword(given.label, value, given.usual));
  }
  const Codes arguments = concat(positional, named);
  const bool is_tensor = member.type == "nn.Parameter" || member.type == "nn.Buffer";
  return call(member.type, is_tensor ? Codes{call("torch.empty", arguments)} : arguments);
}

Member Module::instance(const Piece& piece) const {
  Member made{name_, identifier({name_}), {}, {}, piece.scope, true};
  for (const Parameter& parameter : parameters_)
    made.arguments.emplace_back(parameter.argument).value =
        script_.members[piece.members[parameter.place]].arguments[parameter.position].value;
  for (const auto& [places, name] : attributes_) {
    for (const auto [k, place] : std::views::enumerate(places)) {
      const std::string path = places.size() == 1 ? name : fmt::format("{}.{}", name, k);
      for (const Stored& entry : script_.members[piece.members[place]].state)
        made.state.emplace_back(entry.key.empty() ? path : path + "." + entry.key, entry.tensor, entry.identity);
    }
  }
  return made;
}

std::string Module::text(const Texts& ending) const {
  Codes positional = {"self"}, named;
  for (const Argument& argument : mapped(parameters_, &Parameter::argument))
    argument.usual.empty() ? positional.push_back(argument.label)
                           : named.push_back(keyword(argument.label, argument.usual));
  std::string text = fmt::format("class {}(nn.Module):\n", name_);
  if (!attributes_.empty()) {
    text += fmt::format("    def __init__({}):\n        super().__init__()\n{}", joined(concat(positional, named)),
                        constructions_);
    for (const std::string& line : ending) text += fmt::format("        {}\n", line);
    text += "\n";
  }
  return text + text_of(forward_, script_.variables);
}

}  // namespace nncv::torch
