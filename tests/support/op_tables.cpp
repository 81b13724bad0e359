#include "tests/support/op_tables.h"

#include <sstream>

#include "converters/lower.h"
#include "converters/model_files.h"
#include "converters/onnx/raise/raise.h"
#include "formats/onnx/schema.h"
#include "reference/casting.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

constexpr std::string_view weight_mark = "const ";

/// A tensor, and its type as ONNX's syntax has it.
struct Literal {
  std::string type;
  Tensor tensor;
};

Literal parsed(std::string_view text) {
  if (text.starts_with(weight_mark)) text.remove_prefix(weight_mark.size());
  std::istringstream stream{std::string(text)};
  const Texts words{std::istream_iterator<std::string>(stream), {}};
  const std::string &type = words[0], name = type.substr(0, type.find('['));
  const std::map<std::string, DType> renamed = {{"float", DType::float32}, {"double", DType::float64}};
  const DType dtype = renamed.contains(name) ? renamed.at(name) : dtype_named(name).value();

  Ints extents;
  for (size_t mark = type.find('['); mark < type.size() - 1; mark = type.find_first_of(",]", mark + 1))
    extents.push_back(std::stoll(type.substr(mark + 1)));
  Texts elements = mapped(drop(words, 1), [](const std::string& word) { return word == "''" ? "" : word; });
  if (elements.size() == 1) elements.resize(product(extents), elements[0]);
  const Tensor listed = elements.empty() ? ramp(extents) : Tensor::of(DType::string, extents, elements);
  return {type, reference::converted(listed, dtype)};
}

std::string model_text(const std::string& graph, int opset, int ml_opset) {
  return fmt::format(R"(<ir_version: 10, opset_import: ["": {}, "ai.onnx.ml": {}, "ai.onnx.preview": 1]> test {})",
                     opset, ml_opset, graph);
}

struct Runnable {
  Model model;
  Data inputs;
};

Runnable prepared(const Example& example) {
  Texts inputs, weights;
  Data data;
  for (char name = 'a'; const std::string_view text : example.inputs) {
    const auto [type, tensor] = parsed(text);
    if (text.starts_with(weight_mark)) {
      const Texts elements = reference::converted(tensor, DType::string).values<std::string>();
      weights.push_back(fmt::format("{} {} = {{{}}}", type, name++, fmt::join(elements, ",")));
    } else {
      inputs.push_back(fmt::format("{} {}", type, name++));
      data.emplace_back(tensor);
    }
  }
  const Texts outputs = first(Texts{"y", "z", "u", "v"}, std::max<int64_t>(std::ssize(example.outputs), 1));
  const std::string graph = fmt::format("({}) => ({}) <{}> {{ {} }}", fmt::join(inputs, ","), fmt::join(outputs, ","),
                                        fmt::join(weights, ","), example.nodes);
  return {onnx_model(model_text(graph, example.opset, example.ml_opset)), data};
}

void expect_same(const Data& got, const Data& expected) {
  ASSERT_EQ(got.size(), expected.size());
  for (size_t k = 0; k < got.size(); ++k) EXPECT_TRUE(is_close(got[k], expected[k])) << "in output " << k;
}

/// The model as it reads back from a file of this opset, which has passed ONNX's own checks.
Model rewritten(const Model& model, int opset) {
  const Scratch scratch;
  const Path path = scratch.path("written.onnx");
  write_model(onnx::raise(lower_whole(model), model, {.opset = opset}), path);
  EXPECT_EQ(onnx::full_check(path), std::nullopt);
  return read_model(path);
}

/// Says whether it was refused.
bool expect_same_or_refused(const Runnable& source, int opset, const Data& expected) {
  SCOPED_TRACE(fmt::format("converted to opset {}", opset));
  std::optional<Model> written;
  const std::string error = error_of([&] { written = rewritten(source.model, opset); });
  if (written)
    expect_same(run(*written, source.inputs), expected);
  else
    EXPECT_THAT(error, HasSubstr("cannot hold it"));
  return !written;
}

template <class Row>
void for_each_row(const std::vector<Row>& rows, const std::function<void(const Row&)>& check) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.nodes);
    EXPECT_NO_THROW(check(row));
  }
}

Model model_of(const Claim& claim) {
  return onnx_model(model_text(fmt::format("({}) => (y) {{ {} }}", claim.inputs, claim.nodes), 27, 4));
}

}  // namespace

void expect_values(const OlderOpsets& older, const std::vector<Example>& examples) {
  Texts refused;
  for_each_row<Example>(examples, [&](const Example& example) {
    const Runnable source = prepared(example);
    const Data expected = mapped(example.outputs, [](const char* text) { return Datum(parsed(text).tensor); });
    expect_same(run(source.model, source.inputs), expected);
    for (const int opset : {7, 11, 13, 18, 27})
      if (expect_same_or_refused(source, opset, expected))
        refused.push_back(fmt::format("{}: {}", opset, example.nodes));
  });
  EXPECT_EQ(std::ssize(refused), older.refusals) << fmt::format("these opsets refuse:\n{}", fmt::join(refused, "\n"));
}

void expect_errors(const std::vector<Example>& examples) {
  for_each_row<Example>(examples, [](const Example& example) {
    const Runnable source = prepared(example);
    EXPECT_THAT(error_of([&] { run(source.model, source.inputs); }), HasSubstr(example.outputs.at(0)));
  });
}

void expect_decomposed(int opset, const std::vector<Example>& examples) {
  for_each_row<Example>(examples, [&](const Example& example) {
    const Runnable source = prepared(example);
    expect_same(run(rewritten(source.model, opset), source.inputs), run(source.model, source.inputs));
  });
}

void expect_types(const std::vector<Claim>& claims) {
  for_each_row<Claim>(claims, [](const Claim& claim) { EXPECT_EQ(output_type(model_of(claim)), claim.expected); });
}

void expect_faults(const std::vector<Claim>& claims) {
  for_each_row<Claim>(claims, [](const Claim& claim) {
    EXPECT_THAT(error_of([&] { lower_whole(model_of(claim)); }), HasSubstr(claim.expected));
  });
}

}  // namespace nncv::test
