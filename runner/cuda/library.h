// Calls into cuDNN and cuBLAS.
#pragma once

#include "runner/cuda/chains.h"

namespace nncv::cuda {

/// An operation that gives a call's result.
struct Way {
  Operation operation;
  /// Its first operand, or what adds the steps that make it, which are thought to take `extra_milliseconds`.
  View x;
  std::function<View()> make_x = {};
  double extra_milliseconds = 0;
};

struct LibraryCall {
  std::vector<Way> ways;
  View weight, y;
  /// The axis of `y` along which a bias runs, or nothing if no epilogue can be asked for.
  std::optional<int64_t> bias_axis = {};
  bool takes_bias = true;
};

/// Roughly what it costs to write a tensor from others.
double pass_milliseconds(int64_t bytes);

/// Adds a call in its fastest way, and the links that follow it. The first of them become its epilogue if that
/// pays, and the others a chain over `result`, which is `y` or a part of it.
void call_library(Compiler& compiler, const LibraryCall& call, const Links& links, const View& result);

/// `views` are a routine's arguments up to its workspace. Those that it does not take have no buffer.
void add_routine(Compiler& compiler, const Operation& operation, const Routine& routine, Views views);

/// For [batch, rows, columns], as `y = a * b`. The rows or the columns of each lie together.
Product product_of(const View& a, const View& b, const View& y);

/// `y = a * b` for matrices whose leading axes broadcast. The rows of `y` lie together, as do its leading axes.
void multiply(Compiler& compiler, const View& a, const View& b, const View& y);

/// A plain Attention on halves, whose mask has these extents.
Operation attention_of(const Node& node, const Ints& mask);

}  // namespace nncv::cuda
