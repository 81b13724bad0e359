#include "inputs/decoder.h"

namespace nncv {
namespace {

constexpr std::string_view past_prefix = "past_key_values", present_prefix = "present";

std::optional<int64_t> port_named(const Values& ports, const std::string& name) {
  const auto found = std::ranges::find(ports, name, &Value::name);
  return found == ports.end() ? std::nullopt : std::optional(found - ports.begin());
}

/// The last free axis after the batch.
std::optional<int64_t> length_axis(const Value& past) {
  for (int64_t axis = past.has_shape() ? past.rank() - 1 : 0; axis > 0; --axis)
    if (!past.dim(axis).is_constant()) return axis;
  return std::nullopt;
}

Tensor empty_cache(const Value& past) {
  const auto axis = length_axis(past);
  if (!axis)
    fail(code::unsupported, "the cache \"{}\", {}, has no free length to grow along", past.name(), past.type());
  const Ints least = mapped(past.shape(), [](const Dim& size) { return size.is_constant() ? size.value() : 1; });
  return Tensor(past.dtype(), replaced(least, *axis, 0));
}

}  // namespace

std::optional<Decoder> Decoder::of(const Model& model) {
  const Values &inputs = model.graph.inputs, &outputs = model.graph.outputs;
  const auto tokens = port_named(inputs, "input_ids"), logits = port_named(outputs, "logits");
  if (!tokens || !logits) return std::nullopt;

  Decoder decoder(model);
  decoder.tokens_ = *tokens;
  decoder.logits_ = *logits;
  for (int64_t k = 0; k < std::ssize(inputs); ++k) {
    const std::string& name = inputs[k].name();
    if (!name.starts_with(past_prefix)) continue;
    if (const auto present = port_named(outputs, std::string(present_prefix) + name.substr(past_prefix.size())))
      decoder.caches_.emplace_back(k, *present);
  }
  return decoder;
}

bool Decoder::has_free_lengths() const {
  const Values& inputs = model_->graph.inputs;
  return length_axis(inputs[tokens_]) &&
         std::ranges::all_of(caches_, [&](const Cache& cache) { return length_axis(inputs[cache.input]).has_value(); });
}

std::vector<Type> Decoder::input_types() const {
  const Values& inputs = model_->graph.inputs;
  Bindings lengths;
  for (const Cache& cache : caches_) {
    const Value& past = inputs[cache.input];
    if (const auto axis = length_axis(past); axis && past.dim(*axis).is_symbol())
      lengths.emplace(past.dim(*axis).text(), Dim::symbol(past.dim(*axis).text(), 0));
  }
  return mapped(inputs, [&](const Value& input) {
    if (!input.has_shape()) return input.type();
    return input.type().with_shape(mapped(input.shape(), [&](const Dim& size) { return size.substitute(lengths); }));
  });
}

void Decoder::start(GivenInputs& inputs, const Ints& tokens) const {
  for (const Cache& cache : caches_) inputs[cache.input] = empty_cache(model_->graph.inputs[cache.input]);
  set_tokens(inputs, tokens, 0);
}

void Decoder::advance(GivenInputs& inputs, const Ints& tokens, const Data& outputs) const {
  for (const Cache& cache : caches_) {
    // What is cached of an encoder's result comes once, and a merged decoder gives nothing for it after that.
    const bool is_settled =
        model_->graph.inputs[cache.input].name().contains(".encoder.") && inputs[cache.input]->tensor().count() > 0;
    if (!is_settled) inputs[cache.input] = outputs[cache.output];
  }
  set_tokens(inputs, tokens, has_cache() ? std::ssize(tokens) - 1 : 0);
}

void Decoder::set_tokens(GivenInputs& inputs, const Ints& tokens, int64_t cached) const {
  const Ints positions = iota(cached, std::ssize(tokens));
  const std::map<std::string, Ints> contents = {
      {"input_ids", drop(tokens, cached)}, {"attention_mask", Ints(tokens.size(), 1)}, {"position_ids", positions},
      {"cache_position", positions},       {"use_cache_branch", {cached > 0 ? 1 : 0}},
  };
  for (const auto& [name, numbers] : contents) {
    const auto k = port_named(model_->graph.inputs, name);
    if (!k) continue;
    const Value& input = model_->graph.inputs[*k];
    const int64_t rank = input.has_shape() ? input.rank() : 2;
    inputs[*k] = Tensor::of(input.dtype(), last(concat(Ints(rank, 1), {std::ssize(numbers)}), rank), numbers);
  }
}

Tensor Decoder::scores_in(const Data& outputs) const {
  const Tensor& logits = outputs[logits_].tensor();
  if (logits.rank() == 0 || logits.count() == 0) fail(code::bad_value, "the logits have shape {}", logits.extents());
  return logits.reshaped({logits.count() / logits.extents().back(), logits.extents().back()});
}

}  // namespace nncv
