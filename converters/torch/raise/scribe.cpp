#include "converters/torch/raise/scribe.h"

#include <regex>

#include "converters/torch/code/identifiers.h"
#include "graph/base/blame.h"
#include "passes/blocks/blocks.h"

namespace nncv::torch {
namespace {

constexpr int64_t most_numbers = 8;

// A table of positions or a mask has no name of its own, and nothing is to be learned about it.
bool is_learned(const Value& weight) {
  const auto is_moderate = [](float number) { return std::abs(number) < 1e4; };
  return is_float(weight.dtype()) &&
         (!blocks::scope_of_weight(weight.name()).empty() || weight.name().starts_with("weight")) &&
         std::ranges::all_of(weight.known()->values<float>(), is_moderate);
}

/// What to call a node's result once x, y and z are taken.
std::string noun_for(const Node* node, const Scribe& scribe) {
  static const std::regex keeps_meaning("Cast|Expand|Flatten|Identity|Reshape|Slice|Squeeze|Transpose|Unsqueeze");
  static const std::vector<std::pair<std::regex, std::string>> nouns = {
      {std::regex("Add|ReduceSum|Sum"), "total"},
      {std::regex("And|Equal|Greater.*|Less.*|Not|Or"), "mask"},
      {std::regex("Concat.*"), "joined"},
      {std::regex("Conv.*|.*Pool|Resize"), "features"},
      {std::regex("Div"), "ratio"},
      {std::regex("Gather.*|Where"), "picked"},
      {std::regex("Gemm|MatMul|Mul"), "product"},
      {std::regex("If|Loop|Scan"), "result"},
      {std::regex(".*Normalization"), "normalized"},
      {std::regex("Sub"), "difference"}};
  constexpr int furthest = 8;
  for (int step = 0; step < furthest && node != nullptr && std::regex_match(node->op, keeps_meaning); ++step)
    node = scribe.writer(node->inputs[0]);
  if (node == nullptr) return "";
  for (const auto& [ops, noun] : nouns)
    if (std::regex_match(node->op, ops)) return noun;
  return identifier({node->op});
}

std::string identity_of(const Value& weight) { return fmt::format("{}", weight.identity()); }

}  // namespace

const std::map<std::string_view, std::function<void(const Call&)>>& call_rules() {
  static const auto table = [] {
    std::map<std::string_view, std::function<void(const Call&)>> by_op;
    for (const auto family :
         {control_flow, elementwise, indexing, layers, layout, recurrent, reduction, sampling, windows})
      for (CallRule& rule : family()) by_op[rule.op] = std::move(rule.write);
    return by_op;
  }();
  return table;
}

CallRule spelled(std::string_view op, std::string_view pattern) {
  return {op, [pattern](const Call& call) {
            Codes operands = call.operands();
            // Linters take a comparison with itself for a slip.
            if (call.output().dtype() == DType::boolean && operands.size() == 2 && operands[0] == operands[1])
              operands[1] = method(operands[1], "clone");
            call.give(fill(pattern, operands));
          }};
}

void Scribe::write(const Graph& graph) {
  const Uses uses(graph);
  const Uses* outer = std::exchange(uses_, &uses);
  for (const Node& node : graph.nodes)
    if (!absorbed_.contains(&node)) on_behalf_of(node.origin, [&] { write(node); });
  uses_ = outer;
}

void Scribe::write(const Node& node) {
  require(call_rules().contains(node.op), "the op " + node.op);
  for (const Value& value : concat(node.inputs, node.outputs)) {
    const bool is_plain =
        !value || value.type().container == Container::tensor || value.type().container == Container::sequence;
    require(!value || (is_plain && has_torch_type(value.dtype())),
            value ? "values of type " + value.type().dtype_text() : "");
  }
  scope_ = blocks::scope_of(node);
  const Call call(*this, node);
  if (is_trial_ || !follow_sizes(call)) call_rules().at(node.op)(call);
}

int64_t Scribe::declare(const Type& type, std::string role, std::string origin) {
  script.variables.emplace_back(type, std::move(role), std::move(origin));
  return std::ssize(script.variables) - 1;
}

int64_t Scribe::declare(const Value& value, std::string role) {
  const int64_t variable = declare(value.type(), std::move(role), noun_for(writer(value), *this));
  set_tensor(value, mark(Mark::variable, variable));
  return variable;
}

void Scribe::add_line(Ints targets, Code code, bool is_loop) {
  if (depth_ == 0 && code != "else:") script.statements.emplace_back(std::vector<Line>(), scope_);
  script.statements.back().lines.emplace_back(std::move(targets), std::move(code), is_loop, depth_, body_);
}

void Scribe::add_body(const std::function<void()>& write_lines) {
  const int64_t outer = std::exchange(body_, ++bodies_);
  ++depth_;
  write_lines();
  --depth_;
  body_ = outer;
}

Code Scribe::add_member(Member member, const Values& weights) {
  // Exporters merge lists that are equal by chance, such as biases of zeros. Larger weights are shared on purpose.
  const bool may_be_shared =
      member.state.size() == 1 || std::ranges::any_of(weights, [](const Value& weight) { return weight.rank() > 1; });
  const std::string key =
      fmt::format("{} {} {}", member.type, mapped(member.arguments, &Argument::value), mapped(weights, identity_of));
  const int64_t number = std::ssize(script.members);
  held_.insert(held_.end(), weights.begin(), weights.end());
  if (may_be_shared && !members_.try_emplace(key, number).second) return mark(Mark::member, members_.at(key));

  for (const Value& weight : weights | std::views::reverse)
    if (Texts own = blocks::scope_of_weight(weight.name()); !own.empty() && (may_be_shared || scope_.empty()))
      member.scope = std::move(own);
  if (member.scope.empty() && member.type != "nn.Buffer") member.scope = scope_;
  for (Stored& entry : member.state)
    if (entry.identity.empty() && member.type != "nn.Buffer") entry.identity = fmt::format("{} {}", number, entry.key);
  script.members.push_back(std::move(member));
  return mark(Mark::member, number);
}

Code Scribe::member_for(const Value& weight) {
  const auto hands_it_out = [](const Node* reader) { return reader == nullptr || reader->op == "Identity"; };
  const bool learns =
      uses_ != nullptr && is_learned(weight) && std::ranges::none_of(uses_->readers(weight), hands_it_out);
  const Ints extents = weight.extents();
  return add_member({learns ? "nn.Parameter" : "nn.Buffer",
                     learns ? "weight" : (is_float(weight.dtype()) ? "constant" : "indices"),
                     {{"shape", extents.size() == 1 ? numerals(extents)[0] : tuple(numerals(extents))},
                      {"dtype", torch_type(weight.dtype()), "torch.float32"}},
                     {{"", *weight.known(), learns && weight.rank() > 1 ? identity_of(weight) : ""}}},
                    {weight});
}

std::optional<Codes> Scribe::numbers_of(const Value& value) const {
  if (numbers_.contains(value)) return numbers_.at(value);
  const Tensor* known = value ? value.known() : nullptr;
  if (known == nullptr || known->count() > 2 * most_numbers) return std::nullopt;
  return mapped(iota(0, known->count()), [&](int64_t k) { return literal_of(known->take({}, {k})); });
}

Code Scribe::tensor_of(const Value& value) {
  if (tensors_.contains(value)) return tensors_.at(value);
  const bool is_short =
      value.is_weight() && value.rank() <= 1 && value.known()->count() <= (is_float(value.dtype()) ? 1 : most_numbers);
  if (value.is_weight() && !is_short) return member_for(value);
  const auto numbers = numbers_of(value);
  if (!numbers && is_trial_) return "x";
  const bool is_usual = !numbers.value().empty() && (value.dtype() == DType::int64 || value.dtype() == DType::float32 ||
                                                     value.dtype() == DType::boolean);
  return call("torch.tensor", {value.rank() == 0 ? numbers->front() : list(*numbers),
                               is_usual ? "" : keyword("dtype", torch_type(value.dtype())), "device=device"});
}

void Scribe::give_role(const Value& value, std::string role) {
  const Ints marks = value && tensors_.contains(value) ? marks_in(tensors_.at(value), Mark::variable) : Ints();
  if (marks.size() == 1 && script.variables[marks[0]].role.empty()) script.variables[marks[0]].role = std::move(role);
}

Codes Call::operands(int64_t from) const {
  const Values values = drop(node().inputs, from);
  const auto as_number = [&](const Value& value) {
    const auto all = value.type().is_fixed() && product(value.extents()) == 1 ? scribe.numbers_of(value) : std::nullopt;
    return all ? all->front() : "";
  };
  Codes codes = mapped(values, as_number);
  // One of the highest rank must stay a tensor.
  const auto rank = [](const Value& value) { return value.has_shape() ? value.rank() : 0; };
  const auto highest = std::ranges::max(iota(0, std::ssize(values)), {},
                                        [&](int64_t k) { return std::pair(rank(values[k]), codes[k].empty()); });
  const bool condition_will_do = from > 0 && input(0).has_shape() && input(0).rank() >= rank(values[highest]) &&
                                 (values[0].dtype() == DType::float32 || values[0].dtype() == DType::int64);
  if (!condition_will_do) codes[highest].clear();
  for (const auto [code, value] : std::views::zip(codes, values))
    if (code.empty()) code = scribe.tensor_of(value);
  return codes;
}

Codes Call::numbers(int64_t k) const {
  const Value list = input(k);
  require(list.type().is_fixed(), fmt::format("{} whose input {} has no fixed length", node().op, k));
  const int64_t count = product(list.extents());
  Codes codes = scribe.numbers_of(list).value_or(Codes());
  for (int64_t at = std::ssize(codes); at < count; ++at)
    codes.push_back(fill(count == 1 ? "{}.item()" : fmt::format("{{}}[{}].item()", at), {x(k)}));

  // The size of the tensor at hand is the easiest to follow.
  const auto elements = k > 0 && scribe.is_made_of_numbers(list) && input(0).type().is_tensor() && input(0).has_shape()
                            ? list.elements()
                            : std::nullopt;
  for (int64_t at = 0; elements && at < count; ++at) {
    const Shape shape = input(0).shape();
    const int64_t axis = std::ranges::find(shape, (*elements)[at]) - shape.begin();
    if (axis < std::ssize(shape) && !shape[axis].is_constant()) codes[at] = size(axis);
  }
  return codes;
}

Code Call::dim(int64_t axis) const {
  return fmt::to_string(input(0).has_shape() && input(0).rank() > 2 && axis == input(0).rank() - 1 ? -1 : axis);
}

Code Call::like_result(DType usual) const {
  return joined({keyword("dtype", torch_type(output().dtype()), torch_type(usual)), "device=device"});
}

bool Call::has_weights(const Ints& inputs) const {
  return std::ranges::all_of(inputs, [&](int64_t k) { return !input(k) || input(k).is_weight(); });
}

Code Call::layer(Member member, const std::vector<std::pair<std::string, Value>>& weights) const {
  Values sources;
  for (const auto& [key, weight] : weights) {
    if (!weight) continue;
    sources.push_back(weight);
    if (!key.empty()) member.state.emplace_back(key, *weight.known(), weight.rank() > 1 ? identity_of(weight) : "");
  }
  member.arguments.emplace_back("dtype", torch_type(sources[0].dtype()), "torch.float32");
  return scribe.add_member(std::move(member), sources);
}

Code Call::temporary(const Code& code, const std::string& origin) const {
  const int64_t variable = scribe.declare({output().dtype()}, "", origin);
  scribe.add_line({variable}, code);
  return mark(Mark::variable, variable);
}

void Call::give(const Code& code, const Value& result) const {
  if (result) scribe.add_line({scribe.declare(result)}, code);
}

void Call::give_all(const Code& code, int64_t count) const {
  const Ints targets =
      mapped(iota(0, count), [&](int64_t k) { return output(k) ? scribe.declare(output(k)) : scribe.declare(Type()); });
  scribe.add_line(targets, count == 1 ? fill("{}[0]", {code}) : code);
}

}  // namespace nncv::torch
