// The C kernels, of which a model's file gets only those that it uses.
//
// The files in kernels/ hold C definitions with a blank line between them. A definition is a template: T and S are the
// types of a call's first two inputs, and R that of its first output. (U) casts an integer to an unsigned type in which
// it wraps, and is dropped for floats. nn_F is another definition that the call names, such as the function that a
// loop applies. libm's functions are written for float, and lose their f for double. Where T is an integer,
// nn_integer_NAME stands in for nn_NAME.
#pragma once

#include <set>

#include "graph/tensors/dtype.h"

namespace nncv::c {

/// What a template's letters stand for.
struct Instance {
  DType first, second, result;
  std::string function;
};

struct Kernel {
  std::string name;
  /// The struct that holds its settings. If there is none, they are plain arguments.
  std::string settings_type;
  bool can_fail;
};

class Library {
 public:
  /// Writes a definition out, after all that it needs, unless that has been done.
  Kernel use(std::string_view name, const Instance& instance);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string instantiate(std::string_view name, const Instance& instance);
  std::string expanded_name(std::string_view pattern, const Instance& instance);
  std::string expanded_word(std::string_view word, const Instance& instance);

  std::set<std::string> written_;
  std::string text_;
};

}  // namespace nncv::c
