#include "validators/checks/cached_steps.h"

#include "graph/walk.h"
#include "inputs/decoder.h"
#include "inputs/runnable.h"
#include "validators/noise.h"
#include "validators/probes/prober.h"

namespace nncv {
namespace {

// Exporters trace with a few tokens, and these lengths pass through all the usual ones.
constexpr int64_t prompt_length = 3, whole_length = 9;

class CacheTrial {
 public:
  CacheTrial(const Model& model, const Decoder& decoder, GivenInputs others, const TrialOptions& options)
      : model_(model),
        decoder_(decoder),
        others_(std::move(others)),
        options_(options),
        general_(lower_with_free_sizes(model, decoder.input_types())) {
    if (general_) session_.emplace(*general_, options.device);
  }

  /// How many tokens the model knows.
  int64_t vocabulary() { return decoder_.scores_in(run(started({0}))).extents()[1]; }

  std::optional<Diagnostic> difference(const Ints& tokens) {
    const Data whole = data_of(started(tokens));
    const Tensor expected = decoder_.scores_in(run(started(tokens))), stepped = in_steps(tokens);
    // A model that scores only its last token is held to that.
    const auto like_expected = [&](const Tensor& scores) {
      return scores.strided(expected.extents(), strides_of(expected.extents()), scores.count() - expected.count());
    };
    if (stepped.count() < expected.count())
      fail(code::shape_mismatch, "the steps give fewer logits than one pass does");

    const Graph graph = lower_for(model_, whole);
    const Rerun rerun = [&, all = reruns_of(graph, whole, options_.device)](uint64_t round) {
      return Data{decoder_.scores_in(all(round))};
    };
    const Comparison result = compare_earned({like_expected(stepped)}, {expected}, options_.tolerance, {rerun},
                                             "{} where one pass gives {}")[0];
    if (!result.difference) return std::nullopt;
    return Diagnostic{result.is_inconclusive ? Severity::warning : Severity::error,
                      code::cache_differs,
                      fmt::format("over {} tokens with the cache, {}", tokens.size(), *result.difference),
                      {"output", "logits"},
                      "the export may have baked in a length, a position or a mask"};
  }

 private:
  static Data data_of(const GivenInputs& inputs) {
    return mapped(inputs, [](const auto& datum) { return *datum; });
  }

  [[nodiscard]] GivenInputs started(const Ints& tokens) const {
    GivenInputs inputs = others_;
    decoder_.start(inputs, tokens);
    return inputs;
  }

  Data run(const GivenInputs& inputs) {
    const Data data = data_of(inputs);
    if (general_ && meets_assumptions(*general_, data)) return session_->run(data);
    return Session(lower_exactly(model_, data), options_.device).run(data);
  }

  Tensor in_steps(const Ints& tokens) {
    GivenInputs inputs = started(first(tokens, prompt_length));
    std::vector<Tensor> scores;
    for (int64_t length = prompt_length; length <= std::ssize(tokens); ++length) {
      const Data outputs = run(inputs);
      scores.push_back(decoder_.scores_in(outputs));
      decoder_.advance(inputs, first(tokens, length + 1), outputs);
    }
    return Tensor::joined(scores);
  }

  const Model& model_;
  const Decoder& decoder_;
  GivenInputs others_;
  const TrialOptions& options_;
  std::optional<Graph> general_;
  std::optional<Session> session_;
};

Diagnostics not_compared(Severity severity, const std::string& reason) {
  return {{severity, code::not_verified, "steps with the cache were not compared with one pass: " + reason}};
}

}  // namespace

Diagnostics cached_step_faults(const Model& model, const Graph& core, const GivenInputs& given,
                               const TrialOptions& options) {
  const auto decoder = Decoder::of(model);
  if (!decoder || !decoder->has_cache() || !decoder->has_free_lengths()) return {};
  bool is_rescaled = false;
  for_each_node(core, [&](const Node& node) { is_rescaled |= node.op == "DynamicQuantizeLinear"; });
  if (is_rescaled) return not_compared(Severity::note, "the model quantizes by the range of all tokens of a run");

  std::optional<CacheTrial> trial;
  int64_t vocabulary = 0;
  try {
    GivenInputs inputs = given;
    decoder->start(inputs, {0});
    if (!open_inputs(inputs).empty())
      inputs = listed<std::optional<Datum>>(random_inputs(core, inputs, options.inputs.seed, stated_sizes(model)));
    vocabulary = trial.emplace(model, *decoder, inputs, options).vocabulary();
  } catch (const Error& error) {
    if (status_of(error.diagnostics) == Status::bug) throw;
    return not_compared(Severity::warning, fmt::format("with an empty cache, {}", error.what()));
  }

  std::mt19937_64 engine(options.inputs.seed);
  const Ints tokens = mapped(Ints(whole_length), [&](int64_t) -> int64_t { return engine() % vocabulary; });
  try {
    const auto found = trial->difference(tokens);
    return found ? Diagnostics{*found} : Diagnostics{};
  } catch (const Error& error) {
    if (status_of(error.diagnostics) != Status::invalid) throw;
    const Diagnostic& cause = error.diagnostics.front();
    return {
        {Severity::error, code::cache_differs, "the model takes only some lengths: " + cause.message, cause.origin}};
  }
}

}  // namespace nncv
