#include "reference/families.h"

namespace nncv::reference {
namespace {

void reshape(Call& call) { call.set_output(0, call.input(0).reshaped(call.extents())); }

// The shape rule has worked the result out.
void as_inferred(Call& call) { call.set_output(0, *call.node().outputs[0].known()); }

}  // namespace

Kernels reshaping() {
  return {
      {"Identity", [](Call& call) { call.set_output(0, call.data()[0]); }},
      {"Reshape", reshape},
      {"Flatten", reshape},
      {"Squeeze", reshape},
      {"Unsqueeze", reshape},
      {"Shape", as_inferred},
      {"Size", as_inferred},
  };
}

}  // namespace nncv::reference
