// Compares the tensors inside two runs. They are paired by what they hold, so neither names nor structure need agree.
#pragma once

#include "validators/earned.h"
#include "validators/verify/subject.h"

namespace nncv {

/// The numeric tensors of a run, in the order in which they were made.
struct Recording {
  struct Layer {
    Value value;
    Origin origin;
    /// The positions of the layers that it is made from.
    Ints sources = {};
  };
  std::vector<Layer> layers = {};
  Data tensors = {};
  /// Gives the same tensors again. Null for tensors from a file.
  Rerun rerun = {};
  /// For each output of the graph, the layers that it is or is made from.
  std::vector<Ints> outputs = {};

  /// Whether a layer could not match another by chance, as one of whole or equal numbers can.
  [[nodiscard]] bool is_telling(int64_t layer) const;
  /// Marks these layers, and all that they are made from.
  [[nodiscard]] std::vector<bool> leading_to(const Ints& ends) const;
};

/// Records the inputs, and what the outermost graph computes from them. With `whole`, also what it computes from
/// weights and shapes. The subject must outlive the result.
Recording record(Subject& subject, const Data& inputs, bool whole = false);

/// For each layer of one recording, a layer of another or none.
using Partners = std::vector<std::optional<int64_t>>;

/// The layers with as many elements that are most alike. A layer of the same name wins where it is about as good.
/// If `allowed` is not empty, it marks the other's layers that may be taken.
Partners nearest_layers(const Recording& own, const Recording& other, const std::vector<bool>& allowed = {});

/// Compares each layer, as what is expected, with its partner, whatever their shapes. One with no partner differs.
std::vector<Comparison> compare_layers(const Recording& own, const Recording& other, const Partners& partners,
                                       const Tolerance& tolerance, Contrast contrast = against_expected);

/// Says whether two models agree on the last tensors before an output that show anything.
class InnerAgreement {
 public:
  InnerAgreement(Subject& first, Subject& second, const Data& inputs, const Tolerance& tolerance);
  [[nodiscard]] bool holds_before(size_t output) const;

 private:
  Recording recording_;
  std::vector<Comparison> comparisons_;
};

}  // namespace nncv
