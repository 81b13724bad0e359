#include "runner/onednn/library.h"

#include "runner/plugin.h"

namespace nncv::onednn {

const Library& library() {
  static const auto* loaded = static_cast<const Library*>(load_plugin("onednn", Library::version));
  return *loaded;
}

}  // namespace nncv::onednn
