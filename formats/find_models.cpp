#include "formats/find_models.h"

#include "formats/caffe2/caffe2.h"
#include "formats/model_files.h"
#include "formats/paddle/paddle.h"
#include "formats/paddle/pir.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

// Other files have such names too, so the content decides.
bool holds_model(const Path& file) try {
  static const std::set<Path> net_extensions = {".pb", ".model", ".pbtxt", ".prototxt"};
  if (file.extension() == ".json") return pir::recognizes(map_file(file).view);
  if (file.filename() == "model") return paddle::recognizes(map_file(file).view);
  if (!net_extensions.contains(file.extension())) return false;
  return caffe2::recognizes(map_file(file).view) && caffe2::find_predict_nets(file).empty();
} catch (const Error&) {
  return false;
}

// A name that only models have is enough, so that a damaged one is reported and not overlooked.
bool is_model(const Path& file) {
  static const std::set<Path> extensions = {".onnx", ".nnp", ".nntxt", ".pdmodel", ".nncv"};
  if (extensions.contains(file.extension()) || file.filename() == "__model__") return true;
  const auto lies_beside = [&](const char* extension) { return fs::exists(Path(file).replace_extension(extension)); };
  return (file.extension() == ".json" && lies_beside(".pdiparams") && !lies_beside(".pdmodel")) || holds_model(file);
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
