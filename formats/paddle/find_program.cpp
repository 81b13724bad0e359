#include "formats/paddle/paddle.h"
#include "formats/paddle/pir.h"

namespace nncv::paddle {
namespace {

namespace fs = std::filesystem;

// Other JSON often lies beside a model. A program that is stored in both forms counts once.
bool is_program(const Path& file) {
  if (!fs::is_regular_file(file)) return false;
  if (file.extension() != ".json") return file.extension() == ".pdmodel";
  return !fs::exists(Path(file).replace_extension(".pdmodel")) && !fs::is_empty(file) &&
         pir::recognizes(map_file(file).view);
}

std::optional<Path> find_in(const Path& folder) {
  for (const auto* name : {"__model__", "model"})
    if (fs::is_regular_file(folder / name)) return folder / name;
  std::set<std::string> names;
  for (const fs::directory_entry& file : fs::directory_iterator(folder))
    if (is_program(file)) names.insert(file.path().filename());
  if (names.size() > 1)
    fail(code::usage, "the directory holds several programs; give one of {}", fmt::join(names, ", "));
  return names.empty() ? std::nullopt : std::optional(folder / *names.begin());
}

}  // namespace

std::optional<Path> find_program(const Path& path) {
  if (fs::is_regular_file(path)) return std::nullopt;
  if (auto inside = fs::is_directory(path) ? find_in(path) : std::nullopt) return inside;
  for (const auto* extension : {".pdmodel", ".json"})
    if (Path file = Path(path) += extension; fs::is_regular_file(file)) return file;
  return std::nullopt;
}

}  // namespace nncv::paddle
