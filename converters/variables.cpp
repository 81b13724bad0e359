#include "converters/variables.h"

#include "converters/format.h"
#include "converters/optional_inputs.h"
#include "formats/tflite/tflite.h"

namespace nncv {

std::vector<Variable> variables_of(const Model& model) {
  if (!format_named(model.format).has_variables) return {};
  return mapped(optional_input_names(model),
                [](const std::string& name) { return Variable{name, tflite::next_name(name)}; });
}

}  // namespace nncv
