#include "tests/support/support.h"

#include <complex>

#include "cli/command.h"
#include "converters/lower.h"
#include "converters/model_files.h"
#include "formats/text/listing.h"
#include "inputs/runnable.h"
#include "runner/session.h"
#include "validators/checks/check.h"
#include "validators/compare.h"

namespace nncv {

void PrintTo(const Dim& dim, std::ostream* out) { *out << dim.key(); }
void PrintTo(const Tensor& tensor, std::ostream* out) { *out << type_of(tensor).text() << ' ' << preview(tensor, 32); }

}  // namespace nncv

namespace nncv::test {
namespace {

namespace fs = std::filesystem;

std::string lines_of(const Diagnostics& diagnostics) {
  return fmt::format("{}", fmt::join(mapped(diagnostics, &Diagnostic::text), "\n"));
}

}  // namespace

Tensor floats(Ints extents, const Reals& values) { return Tensor::of(DType::float32, std::move(extents), values); }
Tensor integers(Ints extents, const Ints& values, DType dtype) { return Tensor::of(dtype, std::move(extents), values); }
Tensor ramp(Ints extents) {
  return Tensor::list(iota(0, product(extents))).cast(DType::float32).reshaped(std::move(extents));
}

Scratch::Scratch() {
  std::string pattern = fs::temp_directory_path() / "nncv-test-XXXXXX";
  folder_ = mkdtemp(pattern.data());
}

Scratch::~Scratch() { fs::remove_all(folder_); }

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories(Path(path(name)).parent_path());
  write_file(path(name), {bytes});
  return path(name);
}

Texts Scratch::files() const {
  Texts names;
  for (const auto& entry : fs::directory_iterator(folder_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

// The test program is build/<preset>/bin/nncv_tests. A path compiled in would keep checkouts from sharing a cache.
std::string testdata(const std::string& name) {
  return (fs::read_symlink("/proc/self/exe") / "../../../../testdata" / name).lexically_normal();
}

Model onnx_model(const std::string& text, int opset) {
  const Scratch scratch;
  return read_model(scratch.write("model.onnx", onnx_bytes(text, opset)));
}

std::string output_type(const Model& model) { return lower_whole(model).outputs.at(0).type().text(); }
std::string findings(const Model& model) { return lines_of(check(model, {})); }

std::string error_of(const std::function<void()>& step) {
  const Diagnostics errors = errors_of(step);
  return errors.empty() ? "no error" : lines_of(errors);
}

std::string ops_of(const Graph& graph) { return fmt::format("{}", fmt::join(mapped(graph.nodes, &Node::op), " ")); }

Data run(const Model& model, const Data& inputs) {
  const Graph graph = lower_for(model, inputs);
  Data expected = Session(graph, {.device = DeviceKind::reference}).run(inputs);
  const Data got = Session(graph, {.device = DeviceKind::cpu}).run(inputs);
  for (size_t k = 0; k < got.size(); ++k)
    EXPECT_TRUE(is_close(got[k], expected[k])) << "the CPU parts from the reference in output " << k;
  return expected;
}

testing::AssertionResult is_close(const Datum& got, const Datum& expected, bool is_coarse) {
  if (got.is<Tensor>() && expected.is<Tensor>() && got.tensor().dtype() != expected.tensor().dtype())
    return testing::AssertionFailure() << "it is " << type_of(got.tensor()).text() << " where "
                                       << type_of(expected.tensor()).text() << " is expected";
  Tolerance tolerance;
  for (const Tensor& tensor : tensors_in(expected)) {
    if (precision_of(tensor.dtype()) == 0) continue;
    is_coarse |= bits_of(tensor.dtype()) <= 16;
    tolerance.rtol = is_coarse ? 5e-2 : 1e-3;
    for (const std::complex<double> value : tensor.values<std::complex<double>>())
      if (std::isfinite(std::abs(value)))
        tolerance.atol = std::max(tolerance.atol.value_or(0), (is_coarse ? 2e-2 : 1e-4) * std::abs(value));
  }
  const auto difference = compare(got, expected, tolerance).difference;
  return difference ? testing::AssertionFailure() << *difference : testing::AssertionSuccess();
}

Outcome nncv(const Texts& arguments) {
  std::ostringstream out, err;
  const Status status = cli::main(arguments, {out, err});
  return {static_cast<int>(status), out.str(), err.str()};
}

}  // namespace nncv::test
