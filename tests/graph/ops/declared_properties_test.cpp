// Holds what each op declares against its reference kernel, on the nodes of the stored cases.
#include "converters/lower.h"
#include "converters/model_files.h"
#include "inputs/runnable.h"
#include "jobs/prepare.h"
#include "reference/reference.h"
#include "runner/stepper.h"
#include "tests/support/stored_cases.h"

namespace nncv::test {
namespace {

/// One run of a node whose operands and results are small tensors.
class Observation {
 public:
  Observation(const Node& node, Data inputs) : node_(node), inputs_(std::move(inputs)), results_(results_with(x())) {}

  /// Whether no element of a result depends on two positions along an axis.
  [[nodiscard]] bool keeps_apart(int64_t axis) const {
    const int64_t size = x().extents()[axis], stride = strides_of(x().extents())[axis];
    std::set<int64_t> reached;
    for (int64_t position = 0; position < size; ++position)
      for (const int64_t element : changed_by([&](int64_t k) { return k / stride % size == position; }))
        if (!reached.insert(element).second) return false;
    return true;
  }

  [[nodiscard]] bool is_elementwise() const {
    if (x().extents() != y().extents()) return true;
    const auto stays_in_place = [&](int64_t at) {
      return all_equal(changed_by([&](int64_t k) { return k == at; }), at);
    };
    return std::ranges::all_of(iota(0, x().count()), stays_in_place);
  }

  [[nodiscard]] bool only_moves_data() const {
    std::set<std::string> given;
    for (const Datum& input : inputs_)
      if (input.is<Tensor>() && input.tensor().dtype() == y().dtype()) given.merge(elements_of(input.tensor()));
    return std::ranges::includes(given, elements_of(y()));
  }

  /// Whether each element of the result is a whole number, or has the magnitude of an operand's element.
  [[nodiscard]] bool adds_no_error() const {
    std::set<double> given;
    for (const Datum& input : inputs_)
      for (const double value : input.is<Tensor>() ? input.tensor().reals() : Reals())
        if (!std::isnan(value)) given.insert(std::abs(value));
    return std::ranges::all_of(y().reals(), [&](double value) {
      return std::isnan(value) || value == std::floor(value) || given.contains(std::abs(value));
    });
  }

  [[nodiscard]] bool keeps_elements() const { return y().count() == 0 || elements_of(x()) == elements_of(y()); }
  [[nodiscard]] bool only_reshapes() const { return x().bytes() == y().bytes(); }
  [[nodiscard]] bool reads_shape_only() const {
    return changed_by([](int64_t) { return true; }).empty();
  }
  [[nodiscard]] bool reduces() const {
    return y().count() * product(picked(x().extents(), mixed_axes(node_))) == x().count();
  }
  [[nodiscard]] bool repeats() const { return results_with(x()) == results_; }
  [[nodiscard]] bool rounds() const { return !is_float(y().dtype()) || bits_of(y().dtype()) <= 8; }

 private:
  [[nodiscard]] const Tensor& x() const { return inputs_[0].tensor(); }
  [[nodiscard]] const Tensor& y() const { return results_[0]; }

  static std::set<std::string> elements_of(const Tensor& tensor) {
    const Texts texts = mapped(tensor.reals(), [](double value) { return fmt::to_string(value); });
    return {texts.begin(), texts.end()};
  }

  [[nodiscard]] std::vector<Tensor> results_with(const Tensor& operand) const {
    return mapped(reference::interpret(node_, replaced(inputs_, 0, Datum(operand))),
                  [](const Datum& result) { return result.tensor(); });
  }

  /// The positions, through all results, that change with some elements of the first input.
  [[nodiscard]] Ints changed_by(const std::function<bool(int64_t)>& is_changed) const {
    Reals values = x().reals();
    for (int64_t k = 0; k < x().count(); ++k)
      if (is_changed(k)) values[k] = is_float(x().dtype()) ? values[k] + 1.625 : static_cast<double>(values[k] == 0);
    const auto flat = [](const std::vector<Tensor>& tensors) {
      return std::ranges::fold_left(mapped(tensors, &Tensor::reals), Reals(), concat<double>);
    };
    Reals before = flat(results_), after;
    if (error_of([&] { after = flat(results_with(Tensor::of(x().dtype(), x().extents(), values))); }) != "no error")
      return {};
    Ints changed = iota(0, before.size() == after.size() ? std::ssize(before) : 0);
    std::erase_if(changed,
                  [&](int64_t k) { return std::bit_cast<int64_t>(before[k]) == std::bit_cast<int64_t>(after[k]); });
    return changed;
  }

  const Node& node_;
  Data inputs_;
  std::vector<Tensor> results_;
};

bool is_observable(const Node& node, const Data& inputs, const Data& results) {
  const auto is_small_and_real = [](const Datum& datum) {
    constexpr int64_t most_elements = 400;
    if (!datum.is<Tensor>()) return false;
    const Tensor& tensor = datum.tensor();
    return tensor.count() > 0 && tensor.count() <= most_elements && tensor.dtype() != DType::string &&
           kind_of(tensor.dtype()) != Kind::complex;
  };
  return !inputs.empty() && node.subgraphs.empty() && !has_effect(node) && node.inputs[0].has_shape() &&
         is_small_and_real(inputs[0]) && std::ranges::all_of(results, is_small_and_real);
}

void expect_declarations_to_hold(const Node& node, const Data& inputs) {
  static const std::vector<std::pair<Trait, bool (Observation::*)() const>> claims = {
      {Trait::none, &Observation::repeats},
      {Trait::elementwise, &Observation::is_elementwise},
      {Trait::moves_data, &Observation::only_moves_data},
      {Trait::keeps_elements, &Observation::keeps_elements},
      {Trait::reshapes, &Observation::only_reshapes},
      {Trait::reads_shape_only, &Observation::reads_shape_only},
      {Trait::reduces, &Observation::reduces},
      {Trait::rounds, &Observation::rounds},
      {Trait::exact, &Observation::adds_no_error},
  };
  const Observation seen(node, inputs);
  for (const auto& [trait, holds] : claims)
    EXPECT_TRUE(!has_trait(node, trait) || (seen.*holds)())
        << node.op << " lacks the trait " << std::to_underlying(trait);
  EXPECT_EQ(multiply_adds(node) != 0 && !has_trait(node, Trait::weighs), false) << node.op;

  // Where the data decides a size, the elements of two runs cannot be paired.
  if (!node.outputs[0].type().is_fixed()) return;
  for (const int64_t axis : iota(0, node.inputs[0].rank()))
    EXPECT_TRUE(std::ranges::contains(mixed_axes(node), axis) || seen.keeps_apart(axis))
        << node.op << " mixes axis " << axis;
}

TEST(DeclaredProperties, HoldForTheReferenceKernels) {
  constexpr int most_of_one_op = 6;
  std::map<std::string, int> observed;
  for (const auto* archive : {"onnx", "pdmodel"}) {
    const Scratch scratch;
    for (const StoredCase& stored : unpack_cases(archive, scratch)) {
      if (!stored.args.empty()) continue;
      SCOPED_TRACE(stored.folder.filename().string());
      const Runnable run = prepare_run(read_model(stored.model), {.files = {stored.folder / stored.runs[0].inputs}});
      const auto observe = [&](const Node& node, const Data& inputs, const Stepper::Compute& compute) {
        Data results = compute(inputs);
        if (is_observable(node, inputs, results) && ++observed[node.op] <= most_of_one_op)
          expect_declarations_to_hold(node, inputs);
        return results;
      };
      Stepper(run.graph, Stepper::Kernels::reference).run(run.inputs, observe);
    }
  }

  // These take or give no tensor of numbers, or have subgraphs.
  std::set<std::string_view> unobserved;
  for (const std::string_view name : core_op_names())
    if (!observed.contains(std::string(name)) && !find_op(name)->has_effect()) unobserved.insert(name);
  EXPECT_EQ(fmt::to_string(fmt::join(unobserved, " ")),
            "CastMap ConcatFromSequence DictVectorizer If Loop RegexFullMatch Scan SequenceAt SequenceConstruct "
            "SequenceEmpty SequenceErase SequenceInsert SequenceLength SplitToSequence StringConcat "
            "StringNormalizer StringSplit Tokenizer ZipMap");
}

TEST(DeclaredProperties, AWrongClaimShows) {
  const Graph graph = lower_for(onnx_model("(float[2,3] x) => (y) { y = Softmax(x) }"), {ramp({2, 3})});
  const Observation seen(graph.nodes[0], {ramp({2, 3})});
  EXPECT_TRUE(seen.keeps_apart(0));
  EXPECT_FALSE(seen.keeps_apart(1));
  EXPECT_FALSE(seen.is_elementwise() || seen.only_moves_data() || seen.keeps_elements() || seen.only_reshapes() ||
               seen.rounds() || seen.adds_no_error());
}

TEST(DeclaredProperties, EinsumCountsItsMultiplyAdds) {
  const auto count = [](const std::string& text) {
    return multiply_adds(lower_whole(onnx_model(text)).nodes[0]).text();
  };
  EXPECT_EQ(count(R"((float[N,2,3] a, float[3,5] b) => (y) { y = Einsum<equation = "...ij,jk">(a, b) })"), "30*N");
  EXPECT_EQ(
      count(R"((float[2,3] a, float[3,5] b, float[5,7] c) => (y) { y = Einsum<equation = "ij,jk,kl">(a, b, c) })"),
      "100");
  EXPECT_EQ(count(R"((float[2,3] a) => (y) { y = Einsum<equation = "ij->ji">(a) })"), "0");
}

}  // namespace
}  // namespace nncv::test
