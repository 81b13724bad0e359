#include "tests/support/stored_cases.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "converters/model_files.h"
#include "formats/io/zip.h"
#include "formats/tensors/tensor_files.h"

namespace nncv::test {
namespace {

StoredCase parse_stored_case(const Path& folder, std::string_view text) {
  const auto spec = nlohmann::json::parse(text);
  StoredCase stored{.folder = folder,
                    .model = (folder / spec.at("model").get<std::string>()).lexically_normal(),
                    .args = spec.value("args", Texts{}),
                    .runs = {},
                    .rtol = spec.at("rtol"),
                    .atol = spec.at("atol")};
  for (const auto& run : spec.at("runs")) stored.runs.emplace_back(run.at("inputs"), run.at("outputs"));
  return stored;
}

// A list of maps gives the keys and the values of each.
std::vector<Tensor> tensors_stored_in(const Path& file, const Values& outputs) {
  std::vector<Tensor> tensors;
  for (const auto& [name, datum] : read_tensor_files(file, outputs, "output")) {
    if (datum.is<Datum::Maps>())
      for (const auto& [keys, values] : datum.as<Datum::Maps>()) tensors.insert(tensors.end(), {keys, values});
    else
      tensors.push_back(datum.tensor());
  }
  return tensors;
}

std::expected<void, std::string> replay_run(const StoredCase& stored, const StoredCase::Run& run,
                                            const Values& outputs) {
  // Only a folder of ONNX's files can hold maps.
  const Path written = stored.folder / (run.outputs.ends_with(".pb") ? "got/" : "got.npz");
  const Outcome outcome = nncv(concat(
      Texts{"run", stored.model, "-i", stored.folder / run.inputs, "-o", written, "--device", "cpu"}, stored.args));
  if (outcome.status != 0) return std::unexpected(fmt::format("exit status {}: {}", outcome.status, outcome.err));

  const auto got = tensors_stored_in(written, outputs);
  const auto expected = tensors_stored_in(stored.folder / run.outputs, outputs);
  if (expected.empty() || got.size() != expected.size())
    return std::unexpected(fmt::format("{} outputs where {} are stored", got.size(), expected.size()));
  for (size_t k = 0; k < got.size(); ++k)
    if (const auto match = match_strictly(got[k], expected[k], stored.rtol, stored.atol); !match)
      return std::unexpected(fmt::format("output {}: {}", k, match.error()));
  return {};
}

bool is_within_tolerance(double got, double expected, double rtol, double atol) {
  if (std::isnan(expected)) return std::isnan(got);
  if (std::isinf(expected)) return got == expected;
  return std::abs(got - expected) <= atol + (rtol * std::abs(expected));
}

}  // namespace

std::vector<StoredCase> unpack_cases(const std::string& archive, const Scratch& scratch) {
  std::vector<StoredCase> cases;
  for (const ZipMember& member : read_zip(map_file(testdata("cases/" + archive + ".zip")))) {
    const Path file = scratch.path(member.name);
    create_directories(file.parent_path());
    scratch.write(member.name, member.bytes.view);
    if (file.filename() == "case.json") cases.push_back(parse_stored_case(file.parent_path(), member.bytes.view));
  }
  return cases;
}

std::expected<void, std::string> replay(const StoredCase& stored) {
  if (stored.runs.empty()) return std::unexpected("it has no runs");
  const Values outputs = read_model(stored.model).graph.outputs;
  for (const StoredCase::Run& run : stored.runs)
    if (const auto result = replay_run(stored, run, outputs); !result)
      return std::unexpected(fmt::format("on {}, {}", run.inputs, result.error()));
  return {};
}

std::expected<void, std::string> match_strictly(const Tensor& got, const Tensor& expected, double rtol, double atol) {
  if (got.dtype() != expected.dtype() || got.extents() != expected.extents())
    return std::unexpected(fmt::format("{} where {} is expected", type_of(got).text(), type_of(expected).text()));
  if (!is_float(expected.dtype())) {
    if (got == expected) return {};
    return std::unexpected(
        fmt::format("{} where {} is expected", testing::PrintToString(got), testing::PrintToString(expected)));
  }
  const Reals values = got.reals(), wanted = expected.reals();
  for (size_t k = 0; k < values.size(); ++k)
    if (!is_within_tolerance(values[k], wanted[k], rtol, atol))
      return std::unexpected(fmt::format("element {} is {} where {} is expected", k, values[k], wanted[k]));
  return {};
}

}  // namespace nncv::test
