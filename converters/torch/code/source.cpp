#include "converters/torch/code/source.h"

#include <regex>

#include "converters/torch/code/helpers.h"
#include "converters/torch/code/identifiers.h"
#include "converters/torch/code/module.h"
#include "formats/torch/torch.h"
#include "graph/base/tables.h"
#include "passes/blocks/blocks.h"

namespace nncv::torch {
namespace {

using blocks::Block;

constexpr std::string_view loader = R"(def load() -> Model:
    model = Model()
    model.load_state_dict(load_file(Path(__file__).with_suffix(".safetensors")))
    return model.eval()
)";

std::vector<blocks::Step> steps_of(const Script& script) {
  std::vector<blocks::Step> steps;
  HashMap<int64_t, int64_t> writers;
  for (const Statement& statement : script.statements) {
    blocks::Step step{"", statement.scope, {}, false};
    for (const Line& line : statement.lines) {
      const Code code = with_marks_replaced(line.code, Mark::variable, [&](int64_t variable) {
        const auto writer = writers.find(variable);
        if (writer != writers.end() && writer->second < std::ssize(steps) &&
            !std::ranges::contains(step.reads, writer->second))
          step.reads.push_back(writer->second);
        return "v";
      });
      step.kind += with_marks_replaced(
          code, Mark::member, [&](int64_t member) { return step.has_weights = true, script.members[member].type; });
      for (const int64_t variable : line.targets) writers[variable] = std::ssize(steps);
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

/// Makes classes of the blocks that repeat, from the innermost outwards. A call takes the place of each one's
/// statements.
class Classes {
 public:
  explicit Classes(Script& script) : script_(script) {
    const blocks::Outline outline = blocks::outline_of(steps_of(script));
    for (const int64_t k : outline.order) lines_.push_back(script.statements[k].lines);
    for (int64_t at = 0; at < std::ssize(lines_); ++at)
      for (const Line& line : lines_[at])
        for (const int64_t variable : marks_in(line.code, Mark::variable)) last_reads_[variable] = at;
    for (const int64_t output : script.outputs) last_reads_[output] = INT64_MAX;

    for (const Block& block : outline.whole.blocks) sort_by_height(block, true);
    for (const auto& level : by_height_) make_classes(level);
    whole_ = piece_of(outline.whole).forward.lines;
    scope_ = outline.whole.scope;
  }

  [[nodiscard]] Piece model() const { return {{script_.inputs, script_.outputs, whole_}, scope_, script_}; }

  Texts texts;

 private:
  struct Candidate {
    const Block* block;
    bool is_outermost;
  };

  size_t sort_by_height(const Block& block, bool is_outermost) {
    size_t height = 0;
    for (const Block& inner : block.blocks) height = std::max(height, sort_by_height(inner, false) + 1);
    by_height_.resize(std::max(by_height_.size(), height + 1));
    by_height_[height].emplace_back(&block, is_outermost);
    return height;
  }

  [[nodiscard]] Piece piece_of(const Block& block) const {
    Forward forward;
    HashSet<int64_t> known;
    for (int64_t at = block.begin; at < block.end; ++at) {
      for (const Line& line : lines_[at]) {
        for (const int64_t variable : marks_in(line.code, Mark::variable))
          if (known.insert(variable).second) forward.parameters.push_back(variable);
        for (const int64_t variable : line.targets)
          if (known.insert(variable).second && last_reads_.contains(variable) && last_reads_.at(variable) >= block.end)
            forward.results.push_back(variable);
        forward.lines.push_back(line);
      }
    }
    return {std::move(forward), block.scope.empty() ? scope_by_weights(block) : block.scope, script_};
  }

  /// Where only the weights have names, they may still show which layer of a list a block is.
  [[nodiscard]] Texts scope_by_weights(const Block& block) const {
    std::optional<Texts> common;
    for (int64_t at = block.begin; at < block.end; ++at)
      for (const Line& line : lines_[at])
        for (const int64_t member : marks_in(line.code, Mark::member))
          if (const Texts& own = script_.members[member].scope; !own.empty())
            common = blocks::common_scope(common.value_or(own), own);
    return common.value_or(Texts());
  }

  void make_classes(const std::vector<Candidate>& level) {
    std::map<std::string, size_t> numbers;
    std::vector<std::pair<std::vector<Candidate>, std::vector<Piece>>> groups;
    for (const Candidate& candidate : level) {
      Piece piece = piece_of(*candidate.block);
      const size_t number = numbers.try_emplace(piece.form, groups.size()).first->second;
      groups.resize(std::max(groups.size(), number + 1));
      groups[number].first.push_back(candidate);
      groups[number].second.push_back(std::move(piece));
    }
    for (const auto& [candidates, pieces] : groups) {
      constexpr size_t fewest_lines = 5, fewest_outermost_lines = 3, most_parameters = 10;
      const Piece& piece = pieces[0];
      const size_t needed =
          candidates[0].is_outermost && piece.members.size() > 1 ? fewest_outermost_lines : fewest_lines;
      if (pieces.size() > 1 && piece.forward.lines.size() >= needed && !piece.members.empty() &&
          !piece.forward.results.empty() && piece.forward.parameters.size() <= most_parameters)
        make_class(candidates, pieces);
    }
  }

  void make_class(const std::vector<Candidate>& candidates, const std::vector<Piece>& pieces) {
    const Module module(name_for(pieces[0]), pieces, script_);
    texts.push_back(module.text());
    for (const auto [candidate, piece] : std::views::zip(candidates, pieces)) {
      script_.members.push_back(module.instance(piece));
      const Codes arguments =
          mapped(piece.forward.parameters, [](int64_t variable) { return mark(Mark::variable, variable); });
      std::fill(lines_.begin() + candidate.block->begin, lines_.begin() + candidate.block->end, std::vector<Line>());
      lines_[candidate.block->begin] = {
          {piece.forward.results, call(mark(Mark::member, std::ssize(script_.members) - 1), arguments)}};
    }
  }

  std::string name_for(const Piece& piece) {
    Texts words = piece.scope;
    std::erase_if(words, blocks::is_number);
    std::string name = !words.empty() && words.back() == "self" ? "SelfAttention" : class_name(last(words, 1));
    if (name.ends_with("Layers") || name.ends_with("Blocks") || name.ends_with("Stages")) name.pop_back();
    if (name.size() < 3) {
      name = piece.form.contains("nn.Conv") ? "ConvBlock" : "Block";
      if (piece.form.contains("nn.Conv") && piece.form.contains(" + v")) name = "ResidualBlock";
      if (piece.form.contains("scaled_dot_product")) name = "AttentionBlock";
    }
    const int64_t number = ++uses_of_names_[name];
    return number == 1 ? name : fmt::format("{}{}", name, number);
  }

  Script& script_;
  /// Of each statement, in the outline's order.
  std::vector<std::vector<Line>> lines_;
  std::vector<Line> whole_;
  Texts scope_;
  HashMap<int64_t, int64_t> last_reads_;
  std::vector<std::vector<Candidate>> by_height_;
  std::map<std::string, int64_t> uses_of_names_ = {{"Model", 1}, {"Path", 1}, {"None", 1}, {"True", 1}, {"False", 1}};
};

/// Statements that make one parameter of those that the model shares among its layers.
Texts ties_of(const std::vector<Stored>& state) {
  static const std::regex index(R"(\.(\d+)\.)");
  const auto path = [](const Stored& entry) { return "self." + std::regex_replace(entry.key, index, "[$1]."); };
  Texts ties;
  std::map<std::string, const Stored*> firsts;
  for (const Stored& entry : state)
    if (!entry.identity.empty() && !firsts.try_emplace(entry.identity, &entry).second)
      ties.push_back(fmt::format("{} = {}", path(entry), path(*firsts.at(entry.identity))));
  return ties;
}

bool mentions(const std::string& code, const std::string& start) {
  for (size_t at = 0; (at = code.find(start, at + 1)) != std::string::npos;)
    if (std::string_view(" ([-~=*").contains(code[at - 1])) return true;
  return false;
}

std::string imports_for(const std::string& code) {
  return fmt::format(
      "from pathlib import Path\n\n{}{}{}from safetensors.torch import load_file\nfrom torch import nn\n",
      mentions(code, "torch.") ? "import torch\n" : "", mentions(code, "F.") ? "import torch.nn.functional as F\n" : "",
      mentions(code, "torchvision.") ? "import torchvision\n" : "");
}

}  // namespace

Source source_of(Script script, const Texts& description) {
  const Classes classes(script);
  const Piece whole = classes.model();
  const Module model("Model", {whole}, script);
  const std::vector<Stored> state = model.instance(whole).state;

  const std::string modules =
      fmt::format("{}", fmt::join(concat(classes.texts, {model.text(ties_of(state)), std::string(loader)}), "\n\n"));
  std::string code;
  for (const auto& [name, text] : helpers())
    if (mentions(modules, name + "(")) code += text + "\n\n";
  code += modules;
  return {fmt::format("{}\n\n{}\n\"\"\"\n\n{}\n\n{}", banner, fmt::join(description, "\n"), imports_for(code), code),
          state};
}

}  // namespace nncv::torch
