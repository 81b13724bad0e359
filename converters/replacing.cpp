#include "converters/replacing.h"

#include "converters/model_files.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

bool is_companion_of(const Path& file, const Path& model) {
  return std::ranges::any_of(companions_of(model), [&](const Path& own) { return is_same_file(own, file); });
}

// Most companions are found by the model's stem. Any other is named within the model, and so within its copies too.
bool may_share(const Path& neighbour, const Path& companion, const Path& output) {
  if (neighbour == companion || neighbour.filename() == output.filename() || !fs::is_regular_file(neighbour))
    return false;
  return companion.stem() == output.stem() ? neighbour.stem() == output.stem()
                                           : neighbour.extension() == output.extension();
}

void protect_companion(const Path& companion, const Path& output) {
  const auto refuse = [&](const std::string& owner) {
    fail(code::usage, "this would replace {}, which {}; give the result another name or folder",
         Path(output).replace_filename(companion.filename()).string(), owner);
  };
  for (const Path& neighbour : fs::directory_iterator(companion.parent_path()))
    if (may_share(neighbour, companion, output) && is_companion_of(companion, neighbour))
      refuse("belongs to " + neighbour.filename().string());
  if (!is_companion_of(companion, output)) refuse("is no part of a model at " + output.string());
}

}  // namespace

void protect_other_files(const Staging& staging, const Path& output, const Model& source) {
  const bool replaces_source = !source.files.empty() && is_same_file(source.files[0], output);
  for (const auto& [staged, place] : staging.moves()) {
    if (staged != staging.path() && fs::exists(fs::symlink_status(place))) protect_companion(place, output);
    if (replaces_source) continue;
    for (const std::string& file : source.files) protect_input(file, place);
  }
}

}  // namespace nncv
