#include "jobs/generate.h"

#include <cmath>

#include "graph/base/context.h"
#include "inputs/decoder.h"
#include "inputs/records/feed.h"
#include "inputs/runnable.h"
#include "jobs/model_runner.h"
#include "jobs/records/batches.h"
#include "jobs/records/output_fields.h"

namespace nncv {
namespace {

Ints prompt_in(const GivenInputs& given, const Decoder& decoder, const InputOptions& options) {
  const std::optional<Datum>& ids = given[decoder.tokens_input()];
  constexpr int64_t made_up_length = 32;
  if (!ids && options.random) return iota(1, made_up_length + 1);
  if (!ids || ids->tensor().count() == 0) fail(code::usage, "--generate needs a prompt, as in -i input_ids=5,9,33");
  if (!std::ranges::contains(last(ids->tensor().extents(), 1), ids->tensor().count()))
    fail(code::usage, "--generate takes one prompt, but input_ids has shape {}", ids->tensor().extents());
  return ids->tensor().integers();
}

GivenInputs first_inputs(const Model& model, const Decoder& decoder, const GivenInputs& given, const Ints& prompt) {
  GivenInputs inputs(given.size());
  decoder.start(inputs, prompt);
  for (int64_t k = 0; k < std::ssize(inputs); ++k) {
    const Value& input = model.graph.inputs[k];
    if (given[k] && inputs[k] && given[k]->tensor() != inputs[k]->tensor())
      fail(code::usage, "--generate makes the input \"{}\" itself; leave it out", input.name());
    if (!given[k] && !inputs[k])
      fail(code::usage, "the input \"{}\", {}, is not given; pass -i FILE", input.name(), input.type());
    if (given[k]) inputs[k] = given[k];
  }
  return inputs;
}

int64_t best_token(const Tensor& scores) {
  const Reals row = rows_of(scores, scores.extents()[0] - 1, 1).reals();
  if (std::ranges::any_of(row, [](double score) { return std::isnan(score); }))
    fail(code::nan_appears, "the logits hold NaN");
  return std::ranges::max_element(row) - row.begin();
}

}  // namespace

Ints generate(const Model& model, const InputOptions& inputs, const GenerateOptions& options, const RunOptions& device,
              const std::function<void(int64_t tokens)>& on_step, Profile* profile) {
  const auto decoder = Decoder::of(model);
  if (!decoder) fail(code::usage, "--generate needs a model with the input \"input_ids\" and the output \"logits\"");
  if (!decoder->has_free_lengths())
    fail(code::unsupported, "--generate needs tokens and a cache whose lengths are free");
  ModelRunner runner(model, lower_with_free_sizes(model, decoder->input_types()), device);

  Context::current().draws.seed(inputs.seed);
  const GivenInputs given = read_inputs(model, inputs);
  Ints tokens = prompt_in(given, *decoder, inputs), added;
  GivenInputs next = first_inputs(model, *decoder, given, tokens);
  on_step(0);
  try {
    while (std::ssize(added) < options.count &&
           (added.empty() || !std::ranges::contains(options.end_tokens, added.back()))) {
      const Data data = completed(next, {}), outputs = runner.lowered_for(data).session.run(data, profile);
      tokens.push_back(added.emplace_back(best_token(decoder->scores_in(outputs))));
      decoder->advance(next, tokens, outputs);
      on_step(std::ssize(added));
    }
  } catch (Error& error) {
    locate(error, fmt::format("for new token {}", added.size() + 1));
    throw;
  }
  return added;
}

}  // namespace nncv
