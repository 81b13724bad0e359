#include "formats/paddle/paddle.h"
#include "formats/paddle/pir.h"

namespace nncv::paddle {
namespace {

namespace fs = std::filesystem;

// Other JSON often lies beside a model.
bool is_program(const Path& file) {
  if (!fs::is_regular_file(file)) return false;
  if (file.extension() != ".json") return file.extension() == ".pdmodel";
  return !fs::is_empty(file) && pir::recognizes(map_file(file).view);
}

std::vector<Path> with_prefix(const Path& prefix) {
  const Path older = Path(prefix) += ".pdmodel", newer = Path(prefix) += ".json";
  std::vector<Path> files;
  if (is_program(older)) files.push_back(older);
  if (files.empty() ? fs::is_regular_file(newer) : is_program(newer)) files.push_back(newer);
  return files;
}

std::vector<Path> in_folder(const Path& folder) {
  std::vector<Path> files;
  for (const auto* name : {"__model__", "model"})
    if (fs::is_regular_file(folder / name)) files.push_back(folder / name);
  std::map<Path, std::string> names;
  for (const Path& file : fs::directory_iterator(folder))
    if (is_program(file)) names.emplace(file.stem(), file.filename());
  if (names.size() > 1)
    fail(code::usage, "the directory holds several programs; give one of {}",
         fmt::join(std::views::values(names), ", "));
  return names.empty() ? files : concat(files, with_prefix(folder / names.begin()->first));
}

}  // namespace

std::vector<Path> find_programs(const Path& path) {
  if (fs::is_regular_file(path)) return {};
  const std::vector<Path> inside = fs::is_directory(path) ? in_folder(path) : std::vector<Path>{};
  return inside.empty() ? with_prefix(path) : inside;
}

bool is_main_file(const Path& file) { return file.filename() == "model" && recognizes(map_file(file).view); }

}  // namespace nncv::paddle

// Weights beside it are enough, so that a damaged program is reported and not overlooked.
bool nncv::pir::is_main_file(const Path& file) {
  const auto lies_beside = [&](const char* extension) { return exists(Path(file).replace_extension(extension)); };
  return file.extension() == ".json" &&
         ((lies_beside(".pdiparams") && !lies_beside(".pdmodel")) || recognizes(map_file(file).view));
}
