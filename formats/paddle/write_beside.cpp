#include "formats/paddle/write_beside.h"

#include "graph/diagnostic.h"

namespace nncv::paddle {

void protect_shared_weights(const Path& staged, const Path& target) {
  using std::filesystem::exists;
  const auto with = [](Path path, const char* extension) { return path.replace_extension(extension); };
  const Path fresh = with(staged, ".pdiparams"), present = with(target, ".pdiparams");
  if (!exists(fresh) || !exists(present)) return;
  for (const Path& other : {with(target, ".pdmodel"), with(target, ".json")})
    if (other != target && exists(other) && map_file(fresh).view != map_file(present).view)
      fail(code::usage, "this would replace {}, the weights of {}; give the result another name or folder",
           present.string(), other.filename().string());
}

}  // namespace nncv::paddle
