#include "validators/loading.h"

#include "runner/session.h"
#include "validators/diff/diff.h"

namespace nncv {
namespace {

// Each comparison reads its own models, since it may narrow their inputs.
bool are_one_model(const Path& a, const Path& b, const ReadOptions& reading) try {
  const auto compared = [&](const Texts& ignored) {
    const auto run = [](const Graph& graph, const Data& inputs) { return Session(graph, {.threads = 1}).run(inputs); };
    return diff(read_model(a, reading), read_model(b, reading), {.runner = run, .ignored = ignored});
  };
  if (!compared({"values"}).differs()) return true;
  const Diff results = compared({"structure", "weights"});
  return !results.values.skipped && !results.differs();
} catch (const Error&) {
  return false;
}

}  // namespace

Model load_model(const Path& path, const ReadOptions& options) {
  const std::vector<Path> files = main_files(path);
  for (const Path& other : drop(files, 1))
    if (!are_one_model(files[0], other, options))
      fail(code::usage, "{} and {} are not the same model; give the one that you mean in place of {}",
           files[0].string(), other.string(), path.string());
  Model model = read_model(files[0], options);
  model.files.insert(model.files.end(), files.begin() + 1, files.end());
  return model;
}

}  // namespace nncv
