#include "runner/plugin.h"

#include <dlfcn.h>

#include <fstream>

#include "graph/base/context.h"
#include "graph/base/diagnostic.h"

namespace nncv {

std::filesystem::path plugin_file(std::string_view name) {
  std::filesystem::path folder = Context::current().plugins;
  if (folder.empty())
    folder = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / "nncv";
  return folder / fmt::format("{}.so", name);
}

const void* load_plugin(std::string_view name, int version) {
  const auto file = plugin_file(name);
  if (!exists(file)) fail(code::unsupported, "this nncv has no {} plug-in: {} is missing", name, file.string());

  // A wheel may link nothing that it does not hold, so it lists NVIDIA's libraries in a file instead.
  std::ifstream needs(std::filesystem::path(file).replace_extension(".needs"));
  for (std::string needed; needs >> needed;)
    if (dlopen(needed.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
      fail(code::unsupported, "the {} plug-in cannot be loaded: {}", name, dlerror());

  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(code::unsupported, "the {} plug-in cannot be loaded: {}", name, dlerror());

  const auto entry = reinterpret_cast<decltype(&nncv_plugin)>(dlsym(library, "nncv_plugin"));
  const void* interface = entry != nullptr ? entry(version) : nullptr;
  if (interface == nullptr) fail(code::unsupported, "{} belongs to another version of nncv", file.string());
  return interface;
}

}  // namespace nncv
