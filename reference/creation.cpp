#include "reference/families.h"

namespace nncv::reference {
namespace {

void range(Call& call) {
  with_real_type(call.dtype(), [&]<class T>(T) {
    const T start = call.input(0).values<T>()[0], step = call.input(2).values<T>()[0];
    call.set_values(0,
                    mapped(iota(0, call.extents()[0]), [&](int64_t k) { return start + (static_cast<T>(k) * step); }));
  });
}

void eye_like(Call& call) {
  const int64_t columns = call.extents()[1], diagonal = call.integer("k");
  call.set_values(0, mapped(iota(0, product(call.extents())),
                            [&](int64_t k) -> int64_t { return (k % columns) - (k / columns) == diagonal; }));
}

}  // namespace

Kernels creation() {
  return {
      {"ConstantOfShape",
       [](Call& call) { call.set_output(0, call.tensor("value").reshaped({}).broadcast(call.extents())); }},
      {"Range", range},
      {"EyeLike", eye_like},
  };
}

}  // namespace nncv::reference
