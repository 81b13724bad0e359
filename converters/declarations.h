// The types that a file declares for its values are claims, and published files often have them wrong.
#pragma once

#include "graph/build/translator.h"

namespace nncv {

/// A warning for each symbol that the file uses for two different sizes.
Diagnostics ambiguous_symbols(const Model& model, const Translation& lowered);

/// Replaces what the file declares with what lowering found. Names of free axes stay where they are true.
void refresh_declarations(const Model& model, const Translation& lowered);

}  // namespace nncv
