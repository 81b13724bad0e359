#include "tests/runner/cuda/stand_in/descriptor.h"

#include <cfloat>
#include <numbers>

namespace nncv::stand_in {
namespace {

int64_t id_of(const Descriptor& tensor) { return tensor.list(CUDNN_ATTR_TENSOR_UNIQUE_ID).at(0); }

Stored stored_as(const Descriptor& tensor, bool is_factor = false) {
  return {tensor.list<int>(CUDNN_ATTR_TENSOR_DATA_TYPE).at(0) == CUDNN_DATA_HALF ? DType::float16 : DType::float32,
          {tensor.list(CUDNN_ATTR_TENSOR_DIMENSIONS), tensor.list(CUDNN_ATTR_TENSOR_STRIDES)},
          tensor.list(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT).at(0),
          is_factor};
}

int mode_of(const Descriptor& operation) {
  if (operation.type != CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR) return -1;
  return operation.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR).list<int>(CUDNN_ATTR_POINTWISE_MODE).at(0);
}

/// The second operand of the first step of a kind, if there is one.
const Descriptor* operand_of(const auto& operations, cudnnPointwiseMode_t mode) {
  const auto step = std::ranges::find(operations, mode, [](const auto& operation) { return mode_of(*operation); });
  return step == operations.end() ? nullptr : &(*step)->part(CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
}

bool is_convolution(const Descriptor& operation) {
  return operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ||
         operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR;
}

}  // namespace

CudnnGraph::CudnnGraph(const Descriptor& graph) : operations_(graph.parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS)) {}

Value CudnnGraph::input(const Descriptor& tensor, bool is_factor) {
  inputs_.push_back(id_of(tensor));
  return meaning_.input(stored_as(tensor, is_factor));
}

void CudnnGraph::convolve() {
  const Descriptor& first = *operations_.front();
  const bool forwards = first.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR;
  const Value x = input(
      first.part(forwards ? CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X : CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY),
      true);
  const Value weight = input(
      first.part(forwards ? CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W : CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W),
      true);
  const Descriptor* result =
      &first.part(forwards ? CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y : CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX);
  const Descriptor& window = first.part(forwards ? CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC
                                                 : CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC);
  const Ints extents = result->list(CUDNN_ATTR_TENSOR_DIMENSIONS),
             strides = window.list(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
             dilations = window.list(CUDNN_ATTR_CONVOLUTION_DILATIONS),
             pads = concat(window.list(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                           window.list(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS));

  Attributes attributes = {{"strides", strides},
                           {"dilations", dilations},
                           {"pads", pads},
                           {"group", (forwards ? x.extents() : extents)[1] / weight.extents()[1]}};
  if (!forwards) {
    attributes.emplace_back("output_padding", mapped(iota(0, std::ssize(strides)), [&](int64_t axis) {
                              const int64_t reach = (weight.extents()[axis + 2] - 1) * dilations[axis];
                              return (extents[axis + 2] + (2 * pads[axis]) - reach - 1) % strides[axis];
                            }));
  }
  Value y = meaning_.op.emit(forwards ? "Conv" : "ConvTranspose", {x, weight}, attributes);
  for (const auto& step : drop(operations_, 1)) {
    if (mode_of(*step) == CUDNN_POINTWISE_ADD)
      y = meaning_.op.add(y, input(step->part(CUDNN_ATTR_OPERATION_POINTWISE_BDESC)));
    result = &step->part(CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
  }
  result_ = id_of(*result);
  meaning_.finish(y, stored_as(*result), operations_.size() > 1,
                  mode_of(*operations_.back()) == CUDNN_POINTWISE_RELU_FWD);
}

// The frontend gives attention as two products with a softmax between them.
void CudnnGraph::attend(const std::map<int64_t, Address>& addresses) {
  const Descriptor &scoring = *operations_.front(), &mixing = *operations_.back();
  const Value queries = input(scoring.part(CUDNN_ATTR_OPERATION_MATMUL_ADESC));
  const Value keys = meaning_.op.transpose(input(scoring.part(CUDNN_ATTR_OPERATION_MATMUL_BDESC)), {0, 1, 3, 2});
  const Value values = input(mixing.part(CUDNN_ATTR_OPERATION_MATMUL_BDESC));
  const Descriptor &result = mixing.part(CUDNN_ATTR_OPERATION_MATMUL_CDESC),
                   *scale = operand_of(operations_, CUDNN_POINTWISE_MUL);

  Value mask;
  if (const Descriptor* bias = operand_of(first(operations_, 3), CUDNN_POINTWISE_ADD)) {
    // As on an H100, a term that is too large for a float in base 2 hides its key.
    mask = input(*bias);
    mask = meaning_.op.where(meaning_.op.binary("Less", mask, -FLT_MAX * std::numbers::ln2), -HUGE_VAL, mask);
  }
  const Value y = meaning_.op.emit("Attention", {queries, keys, values, mask},
                                   {{"scale", double{*std::bit_cast<const float*>(addresses.at(id_of(*scale)))}}});
  result_ = id_of(result);
  meaning_.finish(y, stored_as(result), false, false);
}

void CudnnGraph::start(const Engine& engine, const Descriptor& arguments) {
  std::map<int64_t, Address> addresses;
  for (const auto [id, address] : std::views::zip(arguments.list(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS),
                                                  arguments.list<Address>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)))
    addresses[id] = address;
  if (inputs_.empty()) is_convolution(*operations_.front()) ? convolve() : attend(addresses);
  meaning_.start(engine, mapped(inputs_, [&](int64_t id) { return addresses.at(id); }), addresses.at(result_),
                 arguments.list<Address>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE).at(0));
}

}  // namespace nncv::stand_in
