// NumPy's arrays as tensors and back, with no copy wherever that is safe.
#pragma once

#include <nanobind/nanobind.h>

#include "graph/tensors/datum.h"
#include "graph/tensors/type.h"

namespace nncv::python {

namespace nb = nanobind;

/// Reads Python's values. What it returns holds for as long as it lives, and it must go while the GIL is held.
class Borrower {
 public:
  /// A list is an array unless the input's type is a sequence.
  Datum datum_of(nb::handle value, const Type& type);

 private:
  Tensor tensor_of(nb::handle value);

  std::vector<std::shared_ptr<const void>> borrowed_;
};

/// A model's names and strings are bytes. Those that are not UTF-8 go there and back as Python's file names do.
std::string bytes_of(nb::handle text);
nb::object text_of(const std::string& bytes);

/// The caller may change the arrays in it.
nb::object to_python(Datum datum);

}  // namespace nncv::python
