// cuDNN and cuBLAS, whose headers stay in a file each. A library is started when it is first asked for a routine.
#pragma once

#include "runner/cuda/plugin/stream.h"

namespace nncv::cuda {

using Library = std::function<std::vector<Proposal>(const Operation&)>;

Library start_cudnn(const Stream& stream);
Library start_cublas(const Stream& stream);

}  // namespace nncv::cuda
