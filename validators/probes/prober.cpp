#include "validators/probes/prober.h"

#include <ranges>

#include "formats/text/types.h"
#include "graph/walk.h"
#include "runner/stepper.h"
#include "validators/checks/checks.h"
#include "validators/probes/bounds.h"

namespace nncv {
namespace {

constexpr int64_t most_symbols_varied = 4, most_bounds_of_a_symbol = 2;

// Indices that follow from shapes tie sizes together too, as a decoder's do with the length of its mask.
Graph with_index_constraints(Graph graph) {
  if (std::ranges::any_of(graph.inputs, [](const Value& input) { return !input.type().is_fixed(); }))
    operand_faults(graph, true);
  return graph;
}

GivenInputs for_each_input(const Graph& graph, GivenInputs given) {
  given.resize(graph.inputs.size());
  return given;
}

std::string describe(const std::string_view values, const Bindings& sizes, const Texts& symbols) {
  const Texts settings = mapped(first(symbols, most_symbols_varied), [&](const std::string& symbol) {
    return fmt::format("{}={}", symbol, sizes.at(symbol));
  });
  return fmt::format("{}{}{}", values, settings.empty() ? "" : " with ", fmt::join(settings, ", "));
}

}  // namespace

Prober::Prober(Graph graph, GivenInputs given, uint64_t seed, const Bindings& stated)
    : graph_(with_index_constraints(std::move(graph))),
      given_(for_each_input(graph_, std::move(given))),
      engine_(seed),
      chooser_(graph_, bind_symbols(graph_.inputs, given_).value_or(Bindings{}), stated),
      usual_(chooser_.granted(chooser_.wish(2, 32, 4))) {}

void Prober::aim_at(const Graph& rival) {
  rival_ = &rival;
  for (const auto& [own, other] : std::views::zip(graph_.inputs, rival.inputs))
    if (own.has_shape() && other.has_shape())
      for (const auto& [size, others_size] : std::views::zip(own.shape(), other.shape()))
        if (others_size.is_symbol() && !size.depends_on_data()) rivals_sizes_.emplace(others_size.text(), size);
}

Bindings Prober::in_rivals_symbols(const Bindings& sizes) const {
  Bindings translated;
  for (const auto& [symbol, size] : rivals_sizes_) translated[symbol] = size.substitute(sizes);
  return translated;
}

std::vector<ProbePlan> Prober::standard_plans(double most_work, bool with_empty_batch) const {
  using namespace recipes;
  const Bindings odd = chooser_.granted(chooser_.wish(3, 37, -4)), least = chooser_.granted(chooser_.wish(1, 1));
  std::vector<ProbePlan> plans = {{usual_, unit}, {odd, plain}, {usual_, wide}};
  const auto add_new = [&](const Bindings& sizes) {
    if (!std::ranges::contains(plans, sizes, &ProbePlan::sizes)) plans.emplace_back(sizes, plain);
  };
  add_new(least);
  for (const Recipe& recipe : {constants, tiny}) plans.emplace_back(usual_, recipe);
  for (const Bindings& sizes : large_sizes())
    if (work_at(sizes) <= most_work) add_new(sizes);

  // A single sample hides behind broadcasting, but only while the other axes are longer.
  if (least != usual_) add_new(chooser_.granted(chooser_.wish(1, 7, 3)));
  for (const std::string& symbol : first(chooser_.free_symbols(), most_symbols_varied)) {
    if (chooser_.is_batch(symbol) && !with_empty_batch) continue;
    Bindings sizes = usual_;
    sizes[symbol] = 0;
    sizes = chooser_.completed(sizes);
    const auto forbids = [&](const Constraint& constraint) { return constraint.holds(sizes) == Truth::no; };
    if (std::ranges::none_of(graph_.constraints, forbids)) add_new(sizes);
  }
  for (const Recipe& recipe : {halves, pixels, zeros}) plans.emplace_back(usual_, recipe);
  return plans;
}

std::vector<Bindings> Prober::large_sizes() const {
  auto bounds = sizes_past_bounds(graph_, usual_);
  if (rival_ != nullptr)
    for (auto& [symbol, sizes] : sizes_past_bounds(*rival_, in_rivals_symbols(usual_)))
      for (const std::string& own : rivals_sizes_.at(symbol).symbols()) bounds[own].insert(sizes.begin(), sizes.end());

  std::vector<Bindings> found;
  for (const std::string& symbol : chooser_.free_symbols()) {
    // If the largest is too much work, the smallest may still be tried.
    const Ints all = listed<int64_t>(bounds[symbol]);
    for (const int64_t size : all.size() > most_bounds_of_a_symbol ? Ints{all.front(), all.back()} : all) {
      if (std::ssize(found) == most_symbols_varied * most_bounds_of_a_symbol) return found;
      Bindings wished = chooser_.wish(1, 32, 4);
      wished[symbol] = size;
      found.push_back(chooser_.granted(wished));
    }
  }
  return found;
}

std::vector<Bindings> Prober::fallback_sizes() const {
  std::vector<Bindings> found;
  const auto add_new = [&](const Bindings& wished) {
    const Bindings sizes = chooser_.granted(wished);
    if (sizes != usual_ && !std::ranges::contains(found, sizes)) found.push_back(sizes);
  };
  for (const auto& [batch, other] : {std::pair(2, 32), {1, 32}, {2, 2}, {1, 1}, {1, 224}, {1, 512}})
    add_new(chooser_.wish(batch, other));
  return found;
}

Bindings Prober::sizes_for_work(double work) const {
  constexpr int64_t largest_batch = 256, largest_other = 160;
  const Texts& symbols = chooser_.free_symbols();
  const bool has_batch = std::ranges::any_of(symbols, std::bind_front(&SizeChooser::is_batch, &chooser_));
  for (int64_t size = has_batch ? largest_batch : largest_other; size > (has_batch ? 2 : 32) && !symbols.empty();
       size /= 2) {
    const Bindings wished = has_batch ? chooser_.wish(size, 32, 4) : chooser_.wish(1, size, 4);
    if (work_at(chooser_.completed(wished)) > work) continue;
    if (const Bindings sizes = chooser_.granted(wished); work_at(sizes) <= 2 * work) return sizes;
  }
  return usual_;
}

double Prober::growth_to(const Bindings& sizes) const {
  double growth = 1;
  for (const Value& input : graph_.inputs) {
    const Dim count = input.has_shape() ? product(input.shape()) : 1;
    const Dim now = count.substitute(sizes), usual = count.substitute(usual_);
    if (now.is_constant() && usual.is_constant() && usual != 0)
      growth = std::max(growth, static_cast<double>(now.value()) / static_cast<double>(usual.value()));
  }
  return growth;
}

double Prober::work_at(const Bindings& sizes) const try {
  double work = 0;
  for_each_node(graph_, [&](const Node& node) { work += work_of(node, sizes); });
  return work;
} catch (const Error&) {
  return HUGE_VAL;  // A size overflows.
}

const std::vector<Domain>& Prober::domains_at(const Bindings& sizes) {
  for (const auto& [known, domains] : domains_)
    if (known == sizes) return domains;
  std::vector<Domain> domains = domains_of(graph_, sizes);
  const std::vector<Domain> others = rival_ != nullptr ? domains_of(*rival_, in_rivals_symbols(sizes)) : domains;
  for (auto [own, other] : std::views::zip(domains, others)) {
    own.landmarks.insert(other.landmarks.begin(), other.landmarks.end());
    own.tests_for_nan |= other.tests_for_nan;
    own.words = concat(own.words, other.words);
  }
  return domains_.emplace_back(sizes, std::move(domains)).second;
}

std::optional<Probe> Prober::make(const ProbePlan& plan, Caution caution) {
  if (!has_freedom()) {
    if (caution != Caution::none) return std::nullopt;
    return Probe{mapped(given_, [](const auto& datum) { return *datum; }), "the given inputs", true};
  }
  const std::vector<Domain>& domains = domains_at(plan.sizes);
  const auto is_whole = [&](int64_t k) { return takes_whole_numbers(graph_.inputs[k], domains[k]); };
  if (caution != Caution::none && std::ranges::none_of(open_inputs(given_), is_whole)) return std::nullopt;

  std::set<std::string_view> names;
  Probe probe{{}, "", true};
  for (size_t k = 0; k < given_.size(); ++k) {
    const Recipe recipe = plan.recipe ? *plan.recipe : any_recipe(engine_);
    probe.inputs.push_back(given_[k] ? *given_[k]
                                     : made_up(graph_.inputs[k], plan.sizes, domains[k], recipe, caution, engine_));
    probe.is_ordinary &= recipe.is_ordinary();
    names.insert(recipe.name);
  }
  probe.description =
      describe(names.size() == 1 ? *names.begin() : "mixed values", plan.sizes, chooser_.free_symbols());
  return probe;
}

Bindings stated_sizes(const Model& model) {
  Bindings stated;
  for (const auto& [symbol, spelling] : model.symbol_spellings)
    if (const auto size = text::parse_size(spelling); size && !size->is_symbol()) stated[symbol] = *size;
  return stated;
}

Data random_inputs(const Graph& graph, GivenInputs given, uint64_t seed, const Bindings& stated) {
  Prober prober(graph, std::move(given), seed, stated);
  return prober.make({prober.chooser().granted(prober.chooser().wish(2, 32)), recipes::unit}).value().inputs;
}

}  // namespace nncv
