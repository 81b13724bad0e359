// The YAML file that Paddle's toolkits export beside a model, to say how it is used.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv::paddle {

/// How the model takes pixels and what its classes are called, from an inference.yml or infer_cfg.yml beside it.
/// A fault in that file is kept as an unknown step, since it matters only to whoever gives the model an image.
Metadata deployment_metadata(const Path& program);

}  // namespace nncv::paddle
