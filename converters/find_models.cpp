#include "converters/find_models.h"

#include "converters/format.h"
#include "converters/model_files.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

bool is_model(const Path& file) try {
  return std::ranges::any_of(all_formats(), [&](const Format& format) {
    const Texts& names = format.finding.own_names;
    return std::ranges::contains(names, file.extension().string()) ||
           std::ranges::contains(names, file.filename().string()) ||
           (format.finding.is_main_file != nullptr && format.finding.is_main_file(file));
  });
} catch (const Error&) {
  return false;
}

}  // namespace

std::vector<Path> find_models(const Path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<Path> models;
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (!entry->is_directory() && is_model(*entry))
      models.push_back(entry->path().lexically_normal());
  }
  if (models.empty()) fail(code::unknown_format, "the directory holds no model");
  std::ranges::sort(models);
  if (models.size() > 1) return models;
  return main_files(path).front().lexically_normal() == models[0] ? std::vector{path} : models;
}

std::vector<Path> models_made_of(const std::vector<Path>& files) {
  std::set<Path> models, folders;
  for (const Path& file : files) {
    if (!fs::is_regular_file(file) || is_model(file))
      models.insert(file.lexically_normal());
    else  // External data may lie in a folder below its model.
      folders.insert({file.parent_path() / ".", file.parent_path().parent_path() / "."});
  }
  const auto is_given = [&](const Path& part) {
    return std::ranges::any_of(files, [&](const Path& file) { return is_same_file(file, part); });
  };
  for (const Path& folder : folders)
    for (const Path& file : fs::directory_iterator(folder))
      if (fs::is_regular_file(file) && is_model(file) && std::ranges::any_of(companions_of(file), is_given))
        models.insert(file.lexically_normal());
  return listed<Path>(models);
}

}  // namespace nncv
