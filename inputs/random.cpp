#include "inputs/random.h"

#include <random>

#include "graph/base/limits.h"
#include "graph/ops/op.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "inputs/inputs.h"

namespace nncv {
namespace {

/// Chooses the free sizes of the inputs: first one size for all but the batch, then each by itself while that helps.
class SizeSearch {
 public:
  SizeSearch(const Graph& graph, Bindings given) : constraints_(graph.constraints), sizes_(std::move(given)) {
    for (const Value& input : graph.inputs) {
      for (int64_t axis = 0; input.has_shape() && axis < input.rank(); ++axis) {
        const std::string name = input.dim(axis).text();
        const bool is_batch = axis == 0 || name == "N" || name.contains("batch");
        if (input.dim(axis).is_symbol() && sizes_.try_emplace(name, is_batch ? 2 : 32).second)
          (is_batch ? batches_ : others_).push_back(name);
      }
    }
    // Which branch will be taken is not known, so sizes that suit all of them are best.
    for_each_node(graph, [&](const Node& node) {
      for (const Subgraph& subgraph : node.subgraphs) constraints_ = concat(constraints_, subgraph.graph->constraints);
    });
    // A result with no elements would prove nothing.
    std::set<std::string> seen;
    for (const Node& node : graph.nodes)
      for (const Value& output : node.outputs)
        for (const Dim& dim : output.type().shape.value_or(Shape{}))
          if (!dim.is_constant() && seen.insert(dim.text()).second)
            constraints_.emplace_back(dim, Constraint::Relation::at_least, 1);
  }

  Bindings run() {
    improve(others_);
    improve(batches_);
    for (int round = 0; round < 3; ++round)
      for (const std::string& name : concat(others_, batches_)) improve({name});
    return sizes_;
  }

 private:
  [[nodiscard]] int64_t violations(const Bindings& sizes) const {
    return std::ranges::count(constraints_, Truth::no,
                              [&](const Constraint& constraint) { return constraint.holds(sizes); });
  }

  void improve(const Texts& names) {
    static const Ints candidates =
        concat(concat({32, 64, 128, 224, 256, 320, 512}, iota(2, 513)), {1, 640, 768, 1024, 2048, 4096, 16000});
    int64_t fewest = violations(sizes_);
    for (auto size = candidates.begin(); size != candidates.end() && fewest > 0 && !names.empty(); ++size) {
      Bindings tried = sizes_;
      for (const std::string& name : names) tried[name] = *size;
      if (const int64_t count = violations(tried); count < fewest) std::tie(sizes_, fewest) = std::pair(tried, count);
    }
  }

  std::vector<Constraint> constraints_;
  Bindings sizes_;
  Texts batches_, others_;
};

// The size of the smallest table that an input's elements index, after they have been moved or cast.
std::optional<int64_t> table_size(const Graph& graph, const Value& input, const Bindings& sizes) {
  ValueSet carriers = {input};
  std::optional<int64_t> smallest;
  for_each_node(graph, [&](const Node& node) {
    if (has_trait(node, Trait::looks_up) && carriers.contains(node.inputs[1]) && node.inputs[0].has_shape()) {
      const Dim size = node.inputs[0].dim(AttributeReader(node.attributes).integer("axis", 0)).substitute(sizes);
      if (size.is_constant()) smallest = std::min(smallest.value_or(INT64_MAX), size.value());
    } else if ((node.op == "Cast" || has_trait(node, Trait::moves_data)) && carriers.contains(node.input(0))) {
      carriers.insert(node.outputs.begin(), node.outputs.end());
    }
  });
  return smallest;
}

// The engine's stream is the same in every standard library, which the distributions' are not.
Tensor random_tensor(DType dtype, const Ints& extents, std::optional<int64_t> table, std::mt19937_64& engine) {
  const bool is_whole = table || (!is_float(dtype) && kind_of(dtype) != Kind::complex);
  const auto limit = static_cast<double>(table.value_or(dtype == DType::uint8 ? 256 : 2));
  Reals values(product(extents));
  for (double& value : values) {
    value = static_cast<double>(engine() >> 40) * 0x1p-24;
    if (is_whole) value = std::floor(value * limit);
  }
  if (dtype == DType::string)
    return Tensor::of(dtype, extents, mapped(values, [](double value) { return fmt::to_string(value); }));
  return Tensor::of(dtype, extents, values);
}

}  // namespace

Data random_inputs(const Graph& graph, std::vector<std::optional<Datum>> given, uint64_t seed) {
  given.resize(graph.inputs.size());
  const Bindings sizes = SizeSearch(graph, bind_symbols(graph.inputs, given).value_or(Bindings{})).run();
  std::mt19937_64 engine(seed);
  return mapped(iota(0, std::ssize(given)), [&](int64_t k) -> Datum {
    const Value& input = graph.inputs[k];
    if (given[k]) return *given[k];
    if (input.type().container != Container::tensor || !input.has_shape())
      fail(code::needs_shape,
           "no random values can be made for \"{}\", which is {}; give it with -i, or its shape with --shape",
           input.name(), input.type());
    const Ints extents = mapped(
        input.shape(), [&](const Dim& dim) { return dim.depends_on_data() ? 2 : dim.substitute(sizes).value(); });
    const int64_t bytes = product(concat(extents, {size_of(DType::float64) + size_of(input.dtype())}));
    if (bytes > limits::memory())
      limits::refuse_memory(fmt::format("making random values of shape {} for \"{}\"", extents, input.name()), bytes);
    return random_tensor(input.dtype(), extents, table_size(graph, input, sizes), engine);
  });
}

}  // namespace nncv
