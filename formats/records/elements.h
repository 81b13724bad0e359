// Between a tensor's elements and their texts. What is written reads back as the same value.
#pragma once

#include <complex>
#include <variant>

#include "formats/records/numerals.h"
#include "graph/attribute.h"

namespace nncv {

/// Collects the elements of one tensor after another.
class ElementParser {
 public:
  explicit ElementParser(DType dtype, DecimalMark decimal = {});

  /// A float is rounded to the type. Any other value that the type cannot hold is an error.
  void add(std::string_view text);
  /// The elements added since the last call.
  Tensor take(const Ints& extents);

 private:
  DType dtype_;
  DecimalMark decimal_;
  double lowest_ = 0, highest_ = 0;
  std::variant<std::vector<float>, Reals, Ints, std::vector<uint64_t>, std::vector<std::complex<double>>, Texts>
      values_;
};

/// The shortest texts that give these elements: "0.1", "NaN", "-Infinity", "true", "(1+2j)", or a string itself.
Texts exact_texts(const Tensor& tensor);

}  // namespace nncv
