// Lossy rewrites of a core graph, each for any choice of its layers.
#pragma once

#include "graph/model.h"
#include "passes/quantize/histogram.h"
#include "passes/quantize/scheme.h"

namespace nncv::quantizing {

using Layers = std::vector<const Node*>;

/// The graph that it is made for must outlive it.
struct Quantizer {
  /// The nodes that it can change, in order.
  Layers layers;
  /// Those that it would change, but for the reason given.
  std::vector<std::pair<const Node*, std::string>> barred;
  std::function<Graph(const HashSet<const Node*>& chosen)> apply;
};

/// How the tensors between layers become bytes.
enum class Activations : uint8_t { unsigned_with_zero_point, signed_around_zero };

/// Whether a kind goes by the histograms of a graph's float32 tensors.
constexpr bool needs_histograms(Kind kind) { return kind == Kind::fp16 || kind == Kind::int8; }

Quantizer to_float16(const Graph& graph, const Histograms& histograms);
/// For every other kind.
Quantizer to_integers(const Graph& graph, Kind kind, Histograms histograms, Activations activations);

}  // namespace nncv::quantizing
