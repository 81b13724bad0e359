// What the CPU back end asks of oneDNN. That library is large, so it lies behind a plug-in.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace nncv::onednn {

using Numbers = std::vector<int64_t>;

struct Operand {
  Numbers extents, strides;
};

/// In float32. The weight is [groups, out, in, kernel...], with no first axis for a single group.
struct Convolution {
  bool is_transposed, has_bias;
  /// Whether the primitive may choose the weight's layout.
  bool lays_weight_out;
  Operand x, weight, y;
  Numbers strides, dilations, pads_before, pads_after;
};

/// Of matrices with no gaps.
struct Product {
  /// Unsigned bytes times signed ones give exact sums in int32, and bfloat16 gives float32.
  enum class Kind : uint8_t { bytes, bfloat16 };

  Kind kind;
  int64_t rows, depth, columns;
};

/// Code for one size of an op. It runs on the calling thread, and any number of those may call it at once.
class Primitive {
 public:
  Primitive() = default;
  Primitive(const Primitive&) = delete;
  Primitive& operator=(const Primitive&) = delete;
  virtual ~Primitive() = default;

  /// From the layout that was described to the one that `run` reads.
  virtual void lay_out(const void* weight, void* to) const = 0;
  virtual void run(const void* x, const void* weight, const void* bias, void* y, void* scratch) const = 0;

  std::string name;
  /// Tells the layouts of weights apart.
  Numbers weight_layout;
  int64_t weight_bytes = 0, scratch_bytes = 0;
};

/// Each function gives null where oneDNN has no fit kernel.
struct Library {
  static constexpr int version = 1;

  std::shared_ptr<const Primitive> (*convolution)(const Convolution&);
  std::shared_ptr<const Primitive> (*product)(const Product&);
};

/// Loads the plug-in at the first call.
const Library& library();

}  // namespace nncv::onednn
