// The one file that includes cudnn-frontend, which takes a minute to compile.
#include <cudnn_frontend.h>

#include "runner/cuda/plugin/libraries.h"

namespace nncv::cuda {
namespace {

namespace fe = cudnn_frontend;

/// The frontend would tell whether a plan is barred only by building it.
struct OpenGraph : fe::graph::Graph {
  bool allows(int64_t plan) { return plans.check_support_at_index(plan).is_good(); }
};

using Graph = std::shared_ptr<OpenGraph>;
using Edge = std::shared_ptr<fe::graph::Tensor_attributes>;

constexpr int64_t most_workspace = 256 << 20;

enum Uid : int64_t { x_uid = 1, weight_uid, y_uid, bias_uid, residual_uid };

void check(cudnnStatus_t status, std::string_view doing) {
  if (status != CUDNN_STATUS_SUCCESS)
    fail(code::device_failure, "cuDNN cannot {}: {}", doing, cudnnGetErrorString(status));
}

void check(fe::error_t status, std::string_view doing) {  // NOLINT(performance-unnecessary-value-param)
  if (status.is_good()) return;
  // It goes on with a trace for each engine.
  constexpr size_t telling_length = 300;
  std::string words = status.get_message().substr(0, telling_length);
  std::ranges::replace(words, '\n', ' ');
  fail(code::device_failure, "cuDNN cannot {}: {}", doing, words);
}

/// Turns an operation into a graph.
class GraphMaker {
 public:
  explicit GraphMaker(const Operation& operation) : epilogue_(operation.epilogue) {
    graph_->set_io_data_type(operation.dtype == DType::float16 ? fe::DataType_t::HALF : fe::DataType_t::FLOAT)
        .set_intermediate_data_type(fe::DataType_t::FLOAT)
        .set_compute_data_type(fe::DataType_t::FLOAT);
  }

  // The precompiled engines know these steps in this order only.
  Graph make(const Convolution& work) {
    const Ints order = channels_last(std::ssize(work.y));
    const auto sliding = [&](auto attributes) {
      attributes.set_padding(work.pads).set_stride(work.strides).set_dilation(work.dilations);
      return attributes;
    };
    const auto step = [](fe::PointwiseMode_t mode) { return fe::graph::Pointwise_attributes().set_mode(mode); };
    const auto sized = [&](const Edge& result) { return laid_out(result, work.y, order); };
    const auto add = [&](const Edge& y, Uid uid, const Ints& extents) {
      return sized(graph_->pointwise(y, input(uid, extents, order), step(fe::PointwiseMode_t::ADD)));
    };

    const Edge x = input(x_uid, work.x, order), weight = input(weight_uid, work.weight, order);
    Edge y = sized(work.is_transposed ? graph_->conv_dgrad(x, weight, sliding(fe::graph::Conv_dgrad_attributes()))
                                      : graph_->conv_fprop(x, weight, sliding(fe::graph::Conv_fprop_attributes())));
    if (epilogue_.adds_residual) y = add(y, residual_uid, work.y);
    if (epilogue_.adds_bias) y = add(y, bias_uid, replaced(Ints(work.y.size(), 1), 1, work.y[1]));
    if (epilogue_.applies_relu) y = sized(graph_->pointwise(y, step(fe::PointwiseMode_t::RELU_FWD)));
    y->set_output(true).set_uid(y_uid);
    return graph_;
  }

  Graph make(const Attention& work) {
    const Ints order = Attention::order();
    auto attributes = fe::graph::SDPA_attributes().set_generate_stats(false).set_attn_scale(work.scale);
    attributes.set_implementation(fe::AttentionImplementation_t::COMPOSITE);  // Its kernels serve any length.
    if (!work.mask.empty()) {
      const Edge mask = input(bias_uid, work.mask, row_major(4));
      mask->set_data_type(fe::DataType_t::FLOAT);
      attributes.set_bias(mask);
    }
    const Edge y = graph_->sdpa(input(x_uid, work.queries, order), input(weight_uid, work.keys, order),
                                input(residual_uid, work.keys, order), attributes)[0];
    laid_out(y, work.queries, order)->set_output(true).set_uid(y_uid);
    return graph_;
  }

 private:
  /// Given our sizes, cuDNN checks them. It would otherwise infer its own.
  static Edge laid_out(Edge edge, const Ints& extents, const Ints& order) {
    edge->set_dim(extents).set_stride(Layout::dense(extents, order).strides);
    return edge;
  }

  Edge input(Uid uid, const Ints& extents, const Ints& order) {
    return laid_out(graph_->tensor(fe::graph::Tensor_attributes().set_uid(uid)), extents, order);
  }

  Epilogue epilogue_;
  Graph graph_ = std::make_shared<OpenGraph>();
};

// Winograd's and Fourier's transforms lose digits, and spread a NaN over a whole tile. On float32, tensor cores mean
// TF32. A convolution that must first be compiled is never the fastest.
void bar_engines(fe::graph::Graph& graph, const Operation& operation) {
  using enum fe::NumericalNote_t;
  graph.deselect_numeric_notes({FFT, WINOGRAD, DOWN_CONVERT_INPUTS, REDUCED_PRECISION_REDUCTION, NONDETERMINISTIC});
  if (operation.keeps_all_of_float32()) graph.deselect_numeric_notes({TENSOR_CORE});
  if (std::holds_alternative<Convolution>(operation.work))
    graph.deselect_behavior_notes({fe::BehaviorNote_t::RUNTIME_COMPILATION});
  graph.deselect_workspace_greater_than(most_workspace);
}

struct Cudnn {
  Stream stream;
  Owned<cudnnHandle_t> handle;
  /// Lets attention at another length use a kernel that has been compiled, by the size of a head and the mask's form.
  mutable std::map<Ints, std::shared_ptr<fe::KernelCache>> kernels = {};

  [[nodiscard]] Graph graph_of(const Operation& operation) const {
    const auto* attention = std::get_if<Attention>(&operation.work);
    if (attention == nullptr) return GraphMaker(operation).make(std::get<Convolution>(operation.work));
    auto& cache = kernels[concat(mapped(attention->mask, [](int64_t size) { return std::min<int64_t>(size, 2); }),
                                 {attention->keys[3]})];
    if (!cache) cache = std::make_shared<fe::KernelCache>();
    Graph graph = GraphMaker(operation).make(*attention);
    graph->set_dynamic_shape_enabled(true).set_kernel_cache(cache);
    return graph;
  }

  static Routine built(const Graph& graph, int64_t plan, const Stream& stream, const Owned<cudnnHandle_t>& handle) {
    std::ignore = stream.use();
    int64_t workspace_bytes = 0;
    check(graph->build_plan_at_index(plan), "build a plan");
    check(graph->get_workspace_size_plan_at_index(plan, workspace_bytes), "build a plan");
    return {workspace_bytes, [=](const Arguments& at) {
              std::unordered_map<int64_t, void*> pointers;
              for (const auto& [uid, address] : {std::pair(x_uid, at.x),
                                                 {weight_uid, at.weight},
                                                 {y_uid, at.y},
                                                 {bias_uid, at.bias},
                                                 {residual_uid, at.residual}})
                if (address != 0) pointers[uid] = pointer(address);
              std::ignore = stream.use();
              check(graph->execute_plan_at_index(handle.get(), pointers, pointer(at.workspace), plan), "run a plan");
            }};
  }

  std::vector<Proposal> operator()(const Operation& operation) const {
    std::ignore = stream.use();
    const Graph graph = graph_of(operation);
    check(graph->validate(), "take a graph");
    check(graph->build_operation_graph(handle.get()), "take a graph");
    check(graph->create_execution_plans({fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}), "find an engine");
    bar_engines(*graph, operation);

    std::vector<Proposal> proposals;
    for (int64_t plan = 0; plan < graph->get_execution_plan_count(); ++plan) {
      if (!graph->allows(plan)) continue;
      Proposal& proposal = proposals.emplace_back("", std::bind_front(built, graph, plan, stream, handle));
      check(graph->get_plan_name_at_index(plan, proposal.name), "name a plan");
    }
    return proposals;
  }
};

}  // namespace

Library start_cudnn(const Stream& stream) {
  cudaStream_t queue = stream.use();
  cudnnHandle_t handle = nullptr;
  check(cudnnCreate(&handle), "start");
  Cudnn library{stream, {handle, cudnnDestroy}};
  check(cudnnSetStream(handle, queue), "use the stream");
  return library;
}

}  // namespace nncv::cuda
