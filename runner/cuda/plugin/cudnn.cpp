// The one file that includes cudnn-frontend, which takes a minute to compile.
#include <cudnn_frontend.h>

#include "runner/cuda/plugin/libraries.h"

namespace nncv::cuda {
namespace {

namespace fe = cudnn_frontend;
using Graph = std::shared_ptr<fe::graph::Graph>;
using Edge = std::shared_ptr<fe::graph::Tensor_attributes>;
using Mode = ImageOp::Mode;

constexpr int64_t most_workspace = 1 << 30;
constexpr int most_trials = 6;

enum Uid : int64_t { x_uid = 1, weight_uid, y_uid, bias_uid, residual_uid };

void check(cudnnStatus_t status, std::string_view doing) {
  if (status != CUDNN_STATUS_SUCCESS)
    fail(code::device_failure, "cuDNN cannot {}: {}", doing, cudnnGetErrorString(status));
}

void check(fe::error_t status, std::string_view doing) {  // NOLINT(performance-unnecessary-value-param)
  if (status.is_bad()) fail(code::device_failure, "cuDNN cannot {}: {}", doing, status.get_message());
}

/// Turns a description into a graph.
class GraphMaker {
 public:
  explicit GraphMaker(const ImageOp& op) : op_(op) {
    graph_->set_io_data_type(op.dtype == DType::float16 ? fe::DataType_t::HALF : fe::DataType_t::FLOAT)
        .set_intermediate_data_type(fe::DataType_t::FLOAT)
        .set_compute_data_type(fe::DataType_t::FLOAT);
  }

  // The precompiled engines know these steps in this order only.
  Graph make() {
    Edge y = shaped(op_.is_pool() ? pool() : convolve());
    if (op_.epilogue.adds_residual) y = add(y, input(residual_uid, op_.y));
    if (op_.epilogue.adds_bias) y = add(y, input(bias_uid, op_.bias()));
    if (op_.epilogue.applies_relu)
      y = shaped(graph_->pointwise(y, fe::graph::Pointwise_attributes().set_mode(fe::PointwiseMode_t::RELU_FWD)));
    y->set_output(true).set_uid(y_uid);
    return graph_;
  }

 private:
  [[nodiscard]] Ints strides(const Ints& extents) const { return op_.layout(extents).strides; }

  Edge input(Uid uid, const Ints& extents) {
    return graph_->tensor(fe::graph::Tensor_attributes().set_uid(uid).set_dim(extents).set_stride(strides(extents)));
  }

  /// Given our sizes, cuDNN checks them. It would otherwise infer its own.
  [[nodiscard]] Edge shaped(Edge result) const {
    result->set_dim(op_.y).set_stride(strides(op_.y));
    return result;
  }

  Edge add(const Edge& a, const Edge& b) {
    return shaped(graph_->pointwise(a, b, fe::graph::Pointwise_attributes().set_mode(fe::PointwiseMode_t::ADD)));
  }

  Edge convolve() {
    const Edge x = input(x_uid, op_.x), weight = input(weight_uid, op_.weight);
    const auto sliding = [&](auto attributes) {
      attributes.set_padding(op_.pads).set_stride(op_.strides).set_dilation(op_.dilations);
      return attributes;
    };
    if (op_.mode == Mode::convolve) return graph_->conv_fprop(x, weight, sliding(fe::graph::Conv_fprop_attributes()));
    return graph_->conv_dgrad(x, weight, sliding(fe::graph::Conv_dgrad_attributes()));
  }

  Edge pool() {
    static const std::map<Mode, fe::ResampleMode_t> modes = {
        {Mode::maximum, fe::ResampleMode_t::MAXPOOL},
        {Mode::average, fe::ResampleMode_t::AVGPOOL_EXCLUDE_PADDING},
        {Mode::padded_average, fe::ResampleMode_t::AVGPOOL_INCLUDE_PADDING},
    };
    fe::graph::Resample_attributes attributes;
    attributes.set_generate_index(false)
        .set_resampling_mode(modes.at(op_.mode))
        .set_padding_mode(op_.mode == Mode::maximum ? fe::PaddingMode_t::NEG_INF_PAD : fe::PaddingMode_t::ZERO_PAD)
        .set_window(op_.weight)
        .set_stride(op_.strides)
        .set_pre_padding(op_.pads)
        .set_post_padding(op_.pads);
    return graph_->resample(input(x_uid, op_.x), attributes)[0];
  }

  const ImageOp& op_;
  Graph graph_ = std::make_shared<fe::graph::Graph>();
};

fe::error_t build(const Graph& graph, cudnnHandle_t handle) {
  check(graph->validate(), "take a graph");
  return graph->build_operation_graph(handle);
}

// Winograd's and Fourier's transforms lose digits, and spread a NaN over a whole tile. On float32, tensor cores mean
// TF32. A maximum keeps NaN only in the engines that say so.
void bar_inexact_engines(fe::graph::Graph& graph, const ImageOp& op) {
  using enum fe::NumericalNote_t;
  graph.deselect_numeric_notes({FFT, WINOGRAD, DOWN_CONVERT_INPUTS, REDUCED_PRECISION_REDUCTION, NONDETERMINISTIC});
  if (op.dtype == DType::float32 && !op.allows_tf32) graph.deselect_numeric_notes({TENSOR_CORE});
  if (op.epilogue.applies_relu || op.mode == Mode::maximum) graph.select_numeric_notes({STRICT_NAN_PROP});
}

fe::error_t execute(const Graph& graph, int64_t plan, cudnnHandle_t handle, const Arguments& at) {
  std::unordered_map<int64_t, void*> pointers;
  for (const auto& [uid, address] : {std::pair(x_uid, at.x), std::pair(weight_uid, at.weight), std::pair(y_uid, at.y),
                                     std::pair(bias_uid, at.bias), std::pair(residual_uid, at.residual)})
    if (address != 0) pointers[uid] = pointer(address);
  return graph->execute_plan_at_index(handle, pointers, pointer(at.workspace), plan);
}

/// Tensors to try an op's engines on.
class Trial {
 public:
  Trial(const Stream& stream, const ImageOp& op) {
    const auto room = [&](bool is_needed, const Ints& extents) {
      return is_needed ? *memory_.emplace_back(stream.scratch(product(extents) * size_of(op.dtype))) : 0;
    };
    arguments = {room(true, op.x),
                 room(!op.is_pool(), op.weight),
                 room(true, op.y),
                 room(op.epilogue.adds_bias, op.bias()),
                 room(op.epilogue.adds_residual, op.y),
                 0};
  }

  Arguments arguments{};

 private:
  std::vector<Memory> memory_;
};

}  // namespace

Cudnn::Cudnn(const Stream& stream) : stream_(stream) {
  cudaStream_t queue = stream.use();
  cudnnHandle_t handle = nullptr;
  check(cudnnCreate(&handle), "start");
  handle_ = {handle, cudnnDestroy};
  check(cudnnSetStream(handle, queue), "use the stream");
}

void Cudnn::check_description(const ImageOp& op) { check(build(GraphMaker(op).make(), nullptr), "take a graph"); }

std::optional<Routine> Cudnn::prepare(const ImageOp& op) const {
  Trial trial(stream_, op);
  const Graph graph = GraphMaker(op).make();
  if (build(graph, handle_.get()).is_bad()) return std::nullopt;
  if (graph->create_execution_plans({fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}).is_bad()) return std::nullopt;
  bar_inexact_engines(*graph, op);
  graph->deselect_workspace_greater_than(std::min(most_workspace, stream_.free_bytes() / 4));

  std::optional<Routine> fastest;
  for (int64_t plan = 0, trials = 0; plan < graph->get_execution_plan_count() && trials < most_trials; ++plan) {
    int64_t bytes = 0;
    if (graph->build_plan_at_index(plan).is_bad() || graph->get_workspace_size_plan_at_index(plan, bytes).is_bad())
      continue;
    const Memory workspace = stream_.allocate(bytes);
    trial.arguments.workspace = *workspace;
    const auto milliseconds =
        stream_.milliseconds_of([&] { return execute(graph, plan, handle_.get(), trial.arguments).is_good(); });
    if (!milliseconds) continue;
    ++trials;
    if (fastest && fastest->milliseconds <= *milliseconds) continue;
    fastest = {"cudnn", bytes, *milliseconds, [graph, plan, stream = stream_, handle = handle_](const Arguments& at) {
                 std::ignore = stream.use();
                 check(execute(graph, plan, handle.get(), at), "run a graph");
               }};
  }
  return fastest;
}

}  // namespace nncv::cuda
