// A language model that gives the scores of the next token, known by the names that exporters give its ports.
#pragma once

#include "inputs/inputs.h"

namespace nncv {

class Decoder {
 public:
  /// Nothing unless the model takes `input_ids` and gives `logits`. It must outlive the result.
  static std::optional<Decoder> of(const Model& model);

  /// The position of `input_ids`.
  [[nodiscard]] int64_t tokens_input() const { return tokens_; }
  [[nodiscard]] bool has_cache() const { return !caches_.empty(); }
  /// Whether the tokens and the cache may have any length.
  [[nodiscard]] bool has_free_lengths() const;
  /// The model's, but with caches that may be empty.
  [[nodiscard]] std::vector<Type> input_types() const;

  /// Sets the inputs that follow from the tokens, for a first run over them all. The others stay as they are.
  void start(GivenInputs& inputs, const Ints& tokens) const;
  /// The same for the run after the one that gave these outputs, whose last token is new.
  void advance(GivenInputs& inputs, const Ints& tokens, const Data& outputs) const;

  /// The scores as [position, token].
  [[nodiscard]] Tensor scores_in(const Data& outputs) const;

 private:
  struct Cache {
    int64_t input, output;
  };

  explicit Decoder(const Model& model) : model_(&model) {}
  void set_tokens(GivenInputs& inputs, const Ints& tokens, int64_t cached) const;

  const Model* model_;
  int64_t tokens_ = 0, logits_ = 0;
  std::vector<Cache> caches_;
};

}  // namespace nncv
