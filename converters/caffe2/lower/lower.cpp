#include "converters/caffe2/lower/lower.h"

#include "converters/caffe2/lower/families.h"

namespace nncv::caffe2 {
namespace {

const RuleTable& rules() {
  static const RuleTable table{arithmetic, indexing, layers, layout, reduction, windows, workspace};
  return table;
}

// Caffe2's Python helpers give these to every op. They pick an engine or tune it; an op that has a use for `order` or
// `is_test` has read it by now.
void ignore_bookkeeping(const Lowering& op) {
  op.ignore({"order", "is_test", "net_pos", "use_cudnn", "use_gpu_engine", "shared_buffer", "float16_compute"});
  op.ignore({"algo", "convolution_transform_strategy", "cudnn_exhaustive_search", "cudnn_state", "deterministic",
             "enable_tensor_core", "exhaustive_search", "force_algo", "force_algo_dgrad", "force_algo_fwd",
             "force_algo_wgrad", "no_bias", "ws_nbytes_limit"});
}

}  // namespace

Rule find_rule(const Model&, const Node& node) {
  const Rule rule = rules().find(node.op);
  if (!rule) return {};
  return [rule](Lowering& op) {
    rule(op);
    ignore_bookkeeping(op);
  };
}

Texts lowered_ops() { return rules().ops(); }

}  // namespace nncv::caffe2
