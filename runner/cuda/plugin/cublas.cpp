#include <cublasLt.h>

#include "runner/cuda/plugin/libraries.h"

namespace nncv::cuda {
namespace {

/// What NVIDIA advises for Hopper, and more than earlier cards use.
constexpr uint64_t most_workspace = 32 << 20;
constexpr int most_proposals = 8;

void check(cublasStatus_t status, std::string_view doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(code::device_failure, "cuBLAS cannot {}: {}", doing, cublasLtGetStatusString(status));
}

/// cuBLAS checks the size of each value against the type that the attribute is documented with.
template <class Value>
void set(auto setter, auto descriptor, auto attribute, const std::type_identity_t<Value>& value) {
  check(setter(descriptor, attribute, &value, sizeof value), "take a product's description");
}

Owned<cublasLtMatrixLayout_t> layout_of(DType dtype, const Product& product, const Matrix& matrix) {
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublasLtMatrixLayoutCreate(&layout, dtype == DType::float16 ? CUDA_R_16F : CUDA_R_32F, matrix.rows,
                                   matrix.columns, matrix.column_stride),
        "describe a matrix");
  Owned<cublasLtMatrixLayout_t> owned(layout, cublasLtMatrixLayoutDestroy);
  set<int32_t>(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, product.batch);
  set<int64_t>(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
               matrix.batch_stride);
  return owned;
}

// Halves are summed in float32 too.
Owned<cublasLtMatmulDesc_t> operation_of(const Operation& asked, const Product& product) {
  const bool in_tf32 = asked.allows_tf32 && asked.dtype == DType::float32;
  cublasLtMatmulDesc_t operation = nullptr;
  check(cublasLtMatmulDescCreate(&operation, in_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F),
        "describe a product");
  Owned<cublasLtMatmulDesc_t> owned(operation, cublasLtMatmulDescDestroy);
  const auto setter = cublasLtMatmulDescSetAttribute;
  set<int32_t>(setter, operation, CUBLASLT_MATMUL_DESC_TRANSA,
               product.weight.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set<int32_t>(setter, operation, CUBLASLT_MATMUL_DESC_TRANSB, product.x.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  const uint32_t bias = asked.epilogue.adds_bias ? CUBLASLT_EPILOGUE_BIAS : 0,
                 relu = asked.epilogue.applies_relu ? CUBLASLT_EPILOGUE_RELU : 0;
  if ((bias | relu) != 0) set<uint32_t>(setter, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, bias | relu);
  return owned;
}

// Unless it is told, cuBLAS takes every matrix to be aligned to 256 bytes.
Owned<cublasLtMatmulPreference_t> preference_of(const Product& product) {
  cublasLtMatmulPreference_t preference = nullptr;
  check(cublasLtMatmulPreferenceCreate(&preference), "describe a product");
  Owned<cublasLtMatmulPreference_t> owned(preference, cublasLtMatmulPreferenceDestroy);
  const auto setter = cublasLtMatmulPreferenceSetAttribute;
  set<uint64_t>(setter, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace);
  set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, product.weight.alignment);
  set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, product.x.alignment);
  set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, product.y.alignment);
  set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, product.y.alignment);
  return owned;
}

/// A product in cuBLAS's terms.
struct Description {
  Description(const Operation& asked, const Product& product)
      : epilogue(asked.epilogue),
        operation(operation_of(asked, product)),
        weight(layout_of(asked.dtype, product, product.weight)),
        x(layout_of(asked.dtype, product, product.x)),
        y(layout_of(asked.dtype, product, product.y)),
        preference(preference_of(product)) {}

  void set_bias(Address bias) const {
    set<Address>(cublasLtMatmulDescSetAttribute, operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }

  Epilogue epilogue;
  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> weight, x, y;
  Owned<cublasLtMatmulPreference_t> preference;
};

std::string name_of(const cublasLtMatmulAlgo_t& algorithm) {
  std::string name;
  for (const auto attribute :
       {CUBLASLT_ALGO_CONFIG_ID, CUBLASLT_ALGO_CONFIG_TILE_ID, CUBLASLT_ALGO_CONFIG_SPLITK_NUM}) {
    int32_t value = 0;
    check(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, attribute, &value, sizeof value, nullptr),
          "name an algorithm");
    name += fmt::format("{} ", value);
  }
  return name;
}

struct Cublas {
  Stream stream;
  Owned<cublasLtHandle_t> handle;

  [[nodiscard]] Routine routine(const Description& call, const cublasLtMatmulHeuristicResult_t& found) const {
    return {static_cast<int64_t>(found.workspaceSize), [call, found, *this](const Arguments& at) {
              if (call.epilogue.adds_bias) call.set_bias(at.bias);
              const float one = 1, residual_share = call.epilogue.adds_residual ? 1 : 0;
              check(
                  cublasLtMatmul(handle.get(), call.operation.get(), &one, pointer(at.weight), call.weight.get(),
                                 pointer(at.x), call.x.get(), &residual_share,
                                 pointer(call.epilogue.adds_residual ? at.residual : at.y), call.y.get(), pointer(at.y),
                                 call.y.get(), &found.algo, pointer(at.workspace), found.workspaceSize, stream.use()),
                  "multiply");
            }};
  }

  std::vector<Proposal> operator()(const Operation& operation) const {
    const Description call(operation, std::get<Product>(operation.work));
    // The choice looks only at how the bias is aligned.
    if (operation.epilogue.adds_bias) call.set_bias(library_alignment);

    std::ignore = stream.use();
    std::vector<cublasLtMatmulHeuristicResult_t> results(most_proposals);
    int count = 0;
    check(cublasLtMatmulAlgoGetHeuristic(handle.get(), call.operation.get(), call.weight.get(), call.x.get(),
                                         call.y.get(), call.y.get(), call.preference.get(), most_proposals,
                                         results.data(), &count),
          "plan a product");
    return mapped(first(results, count), [&](const cublasLtMatmulHeuristicResult_t& found) {
      return Proposal{name_of(found.algo), [made = routine(call, found)] { return made; }};
    });
  }
};

}  // namespace

Library start_cublas(const Stream& stream) {
  std::ignore = stream.use();
  cublasLtHandle_t handle = nullptr;
  check(cublasLtCreate(&handle), "start");
  return Cublas{stream, {handle, cublasLtDestroy}};
}

}  // namespace nncv::cuda
