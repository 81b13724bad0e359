// Parts with heavy libraries are plug-ins, so that nncv starts quickly and runs where those libraries are missing.
#pragma once

#include <filesystem>
#include <string_view>

/// A plug-in's one entry point. It gives its interface, or null if it was built for another version of that.
extern "C" [[gnu::visibility("default")]] const void* nncv_plugin(int version);

namespace nncv {

/// NAME.so, in the current context's folder of plug-ins.
std::filesystem::path plugin_file(std::string_view name);

/// Loads a plug-in, or fails and says why. It stays loaded.
const void* load_plugin(std::string_view name, int version);

}  // namespace nncv
