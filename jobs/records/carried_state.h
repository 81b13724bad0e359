// Outputs that are the next record's inputs.
#pragma once

#include "inputs/inputs.h"

namespace nncv {

/// As `--carry OUTPUT=INPUT` names it.
struct Carry {
  std::string output, input;
};

class CarriedState {
 public:
  /// The model must outlive this.
  CarriedState(const Model& model, const std::vector<Carry>& carries);

  [[nodiscard]] bool is_empty() const { return links_.empty(); }
  /// The positions of the outputs that are results: those that are not carried, unless that leaves none.
  [[nodiscard]] const Ints& shown() const { return shown_; }

  /// Gives each state that is not given its default, or zeros. The graph has the model's ports, with their best types.
  void start(GivenInputs& given, const Graph& graph) const;
  void advance(GivenInputs& given, const Data& outputs) const;

 private:
  struct Link {
    int64_t output, input;
  };

  const Model& model_;
  std::vector<Link> links_;
  Ints shown_;
};

}  // namespace nncv
