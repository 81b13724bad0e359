#include "cli/version.h"

#include <fmt/format.h>

#include <set>

#include "cli/built_with.h"
#include "runner/plugin.h"

namespace nncv::cli {
namespace {

// Loading them would take as long as ten starts of nncv.
std::set<std::filesystem::path> plugin_files() {
  std::set<std::filesystem::path> files;
  for (const char* name : {"cuda", "onednn", "rpc"})
    if (exists(plugin_file(name))) files.insert(plugin_file(name));
  return files;
}

}  // namespace

std::string version() { return built_with::version; }

std::string version_report() {
  const auto row = [](std::string_view name, std::string_view value) {
    return fmt::format("\n  {:<18}{}", name, value);
  };
  std::string text = fmt::format("nncv {}\nbuilt with:", version());
  for (const auto& [library, release] : built_with::libraries) text += row(library, release);

  const auto plugins = plugin_files();
  text += plugins.empty() ? "\nplug-ins: none" : "\nplug-ins:";
  for (const auto& file : plugins) text += row(file.stem().string(), file.string());
  return text;
}

}  // namespace nncv::cli
