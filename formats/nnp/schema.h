#pragma once

#include "formats/nnp/text_message.h"

namespace nncv::nnp {

/// A warning for each field that nnabla's messages lack. A function's arguments are left to its rule.
Diagnostics unknown_fields(const Message& document);

}  // namespace nncv::nnp
