// The calls of cuBLASLt that need a device. A product is computed from what the real library's descriptors hold.
#include <cublasLt.h>

#include <cstring>

#include "tests/runner/cuda/stand_in/meaning.h"

namespace nncv::stand_in {
namespace {

constexpr int proposals = 3;

template <class Result>
Result ask(auto getter, auto descriptor, auto attribute) {
  Result result{};
  if (getter(descriptor, attribute, &result, sizeof result, nullptr) != CUBLAS_STATUS_SUCCESS)
    fail(code::internal_error, "cuBLAS does not give its attribute {}", static_cast<int>(attribute));
  return result;
}

/// The least alignment that the plug-in has promised for the weight, for `x` and for `y`, and which proposal this is.
struct Algorithm {
  std::array<uint32_t, 3> alignments;
  int32_t rank;
};

Stored stored_as(cublasLtMatrixLayout_t matrix, int64_t alignment, bool is_transposed, bool is_factor) {
  const auto get = cublasLtMatrixLayoutGetAttribute;
  const Layout layout{
      {ask<int32_t>(get, matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT),
       ask<int64_t>(get, matrix, CUBLASLT_MATRIX_LAYOUT_ROWS), ask<int64_t>(get, matrix, CUBLASLT_MATRIX_LAYOUT_COLS)},
      {ask<int64_t>(get, matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), 1,
       ask<int64_t>(get, matrix, CUBLASLT_MATRIX_LAYOUT_LD)}};
  const DType dtype =
      ask<uint32_t>(get, matrix, CUBLASLT_MATRIX_LAYOUT_TYPE) == CUDA_R_16F ? DType::float16 : DType::float32;
  if (layout.strides[2] < layout.extents[1] ||
      std::gcd(layout.strides[0], layout.strides[2]) * size_of(dtype) % alignment != 0)
    fail(code::internal_error, "a matrix's columns overlap, or are not aligned as it says");
  return {dtype, is_transposed ? layout.transposed({0, 2, 1}) : layout, alignment, is_factor};
}

}  // namespace
}  // namespace nncv::stand_in

using namespace nncv;
using namespace nncv::stand_in;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cublasLtContext {};

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  *handle = new cublasLtContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t preference, int most,
                                              cublasLtMatmulHeuristicResult_t results[], int* count) {
  const auto alignment = [&](auto attribute) {
    return ask<uint32_t>(cublasLtMatmulPreferenceGetAttribute, preference, attribute);
  };
  *count = std::min(most, proposals);
  for (int rank = 0; rank < *count; ++rank) {
    const Algorithm algorithm{
        {alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES), alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
         alignment(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)},
        rank};
    results[rank] = {};
    results[rank].workspaceSize = size_t{300} * rank;
    std::memcpy(&results[rank].algo, &algorithm, sizeof algorithm);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* chosen,
                                                    cublasLtMatmulAlgoConfigAttributes_t, void* value, size_t size,
                                                    size_t*) {
  std::memcpy(value, &reinterpret_cast<const Algorithm*>(chosen)->rank, size);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void* alpha, const void* a,
                              cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout,
                              const void* beta, const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* chosen, void* workspace,
                              size_t workspace_bytes, cudaStream_t) {
  const auto& [alignments, rank] = *reinterpret_cast<const Algorithm*>(chosen);
  const auto setting = [&](auto attribute) {
    return ask<uint32_t>(cublasLtMatmulDescGetAttribute, operation, attribute);
  };
  const uint32_t epilogue = setting(CUBLASLT_MATMUL_DESC_EPILOGUE);
  const Stored result = stored_as(d_layout, alignments[2], false, false);

  Meaning meaning;
  std::vector operands = {address_of(a), address_of(b)};
  const Value left =
      meaning.input(stored_as(a_layout, alignments[0], setting(CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T, true));
  const Value right =
      meaning.input(stored_as(b_layout, alignments[1], setting(CUBLASLT_MATMUL_DESC_TRANSB) == CUBLAS_OP_T, true));
  Value y = meaning.op.mul(meaning.op.matmul(left, right), *static_cast<const float*>(alpha));
  if (const float share = *static_cast<const float*>(beta); share != 0) {
    y = meaning.op.add(y, meaning.op.mul(meaning.input(stored_as(c_layout, alignments[2], false, false)), share));
    operands.push_back(address_of(c));
  }
  if ((epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) {
    y = meaning.op.add(y, meaning.input({result.dtype, Layout::dense({result.layout.extents[1], 1}, {0, 1}), 16}));
    operands.push_back(ask<Address>(cublasLtMatmulDescGetAttribute, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER));
  }
  const bool applies_relu = (epilogue & CUBLASLT_EPILOGUE_RELU) != 0;
  meaning.finish(y, result, operands.size() > 2 || applies_relu, applies_relu);

  const bool uses_tensor_cores =
      result.dtype == DType::float16 || setting(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == CUBLAS_COMPUTE_32F_FAST_TF32;
  // A little behind cuDNN, so that both get their turn in the tests.
  const double speed = 0.9 * (uses_tensor_cores ? speed_of_tensor_cores : speed_of_floats);
  meaning.start({"cublas", uses_tensor_cores, false, rank, speed, static_cast<int64_t>(workspace_bytes)}, operands,
                address_of(d), address_of(workspace));
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
