#pragma once

#include "formats/caffe2/caffe2.h"

namespace nncv::caffe2 {

/// Sorts the blobs that no op writes into the model's inputs and its missing weights, and finds the inputs that the
/// init net hides behind a dummy value. `value_info` is the path of a file that need not exist.
void find_inputs(Model& model, const Values& unwritten, const Path& value_info, bool has_init_net);

}  // namespace nncv::caffe2
