// What a library's routine computes, in core ops on the CPU.
#pragma once

#include "graph/build/emitter.h"
#include "reference/reference.h"
#include "runner/backend.h"
#include "runner/layout.h"
#include "tests/runner/cuda/stand_in/stream.h"

namespace nncv::stand_in {

/// A library's view of a tensor.
struct Stored {
  DType dtype;
  Layout layout;
  int64_t alignment;
  /// Whether tensor cores would round it.
  bool is_factor = false;
};

/// How a routine differs from the others for the same work.
struct Engine {
  std::string library;
  bool uses_tensor_cores, promises_nan;
  /// Among those that were proposed.
  int64_t rank;
  /// Multiply-adds in a millisecond.
  double speed;
  int64_t workspace_bytes;
};

inline constexpr double speed_of_tensor_cores = 1e11, speed_of_floats = 2e10;

class Meaning {
 public:
  Value input(const Stored& stored);
  /// `has_epilogue` says whether more than the product leads to `y`.
  void finish(const Value& y, const Stored& stored, bool has_epilogue, bool applies_relu);
  /// The operands come in the order of their inputs.
  void start(const Engine& engine, const std::vector<Address>& operands, Address result, Address workspace) const;

 private:
  struct Finished {
    std::vector<Stored> inputs = {};
    Stored result = {};
    Executable compute = {};
    double multiply_adds = 0;
    bool has_epilogue = false, applies_relu = false;
  };

  Builder builder_{reference::evaluate};
  std::shared_ptr<Finished> finished_ = std::make_shared<Finished>();

 public:
  Emitter op{builder_, {}};
};

}  // namespace nncv::stand_in
