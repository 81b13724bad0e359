// Nothing in a net names its partner, so pairs are found by the names of their files.
#include "formats/caffe2/caffe2.h"

namespace nncv::caffe2 {
namespace {

namespace fs = std::filesystem;

const Texts extensions = {".pb", ".model", ".pbtxt", ".prototxt"};

bool is_net(const Path& file) {
  return fs::is_regular_file(file) && std::ranges::contains(extensions, file.extension().string()) &&
         !fs::is_empty(file) && recognizes(map_file(file).view);
}

std::vector<Path> nets_in(const Path& folder) {
  std::map<Path, Path> by_stem;
  for (const std::string& extension : extensions)
    for (const Path& file : fs::directory_iterator(folder))
      if (file.extension() == extension && is_net(file)) by_stem.emplace(file.stem(), file);
  return mapped(by_stem, [](const auto& entry) { return entry.second; });
}

bool is_init_net_of(const Path& file, const Path& predict_net) {
  const std::optional<Path> partner = find_init_net(predict_net);
  return partner && partner->stem() == file.stem();
}

}  // namespace

std::optional<Path> find_init_net(const Path& predict_net) {
  std::string stem = predict_net.stem();
  Texts stems = {stem + "_init"};
  constexpr std::string_view word = "predict";
  if (const size_t at = stem.rfind(word); at != std::string::npos)
    stems.push_back(stem.replace(at, word.size(), "init"));
  for (const std::string& name : stems)
    for (const std::string& extension : concat(extensions, {predict_net.extension()}))
      if (Path file = predict_net.parent_path() / (name + extension); fs::is_regular_file(file)) return file;
  return std::nullopt;
}

std::vector<Path> find_predict_nets(const Path& path) {
  const bool is_folder = fs::is_directory(path);
  if (!is_folder && !(path.stem().string().contains("init") && is_net(path))) return {};
  const std::vector<Path> nets = nets_in(is_folder ? path : fs::absolute(path).parent_path());
  std::vector<Path> found;
  for (const Path& net : nets) {
    const auto is_filled_by_it = [&](const Path& other) { return is_init_net_of(net, other); };
    if (is_folder ? std::ranges::none_of(nets, is_filled_by_it) : is_init_net_of(path, net)) found.push_back(net);
  }
  if (found.size() > 1)
    fail(code::usage, "there are several predict nets; give one of {}",
         fmt::join(mapped(found, [](const Path& net) { return net.filename().string(); }), ", "));
  std::vector<Path> forms;
  for (const Path& net : found)
    for (const std::string& extension : extensions)
      if (const Path form = Path(net).replace_extension(extension); is_net(form)) forms.push_back(form);
  return forms;
}

bool is_main_file(const Path& file) { return is_net(file) && find_predict_nets(file).empty(); }

}  // namespace nncv::caffe2
