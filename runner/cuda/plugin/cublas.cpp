#include <cublasLt.h>

#include "runner/cuda/plugin/libraries.h"

namespace nncv::cuda {
namespace {

/// What NVIDIA advises for Hopper, and more than earlier cards use.
constexpr uint64_t most_workspace = 32 << 20;

void check(cublasStatus_t status, std::string_view doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(code::device_failure, "cuBLAS cannot {}: {}", doing, cublasLtGetStatusString(status));
}

/// cuBLAS checks the size of each value against the type that the attribute is documented with.
template <class Value>
void set(auto setter, auto descriptor, auto attribute, const std::type_identity_t<Value>& value) {
  check(setter(descriptor, attribute, &value, sizeof value), "take a product's description");
}

Owned<cublasLtMatrixLayout_t> layout_of(const Product& product, const Matrix& matrix) {
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublasLtMatrixLayoutCreate(&layout, product.dtype == DType::float16 ? CUDA_R_16F : CUDA_R_32F, matrix.rows,
                                   matrix.columns, matrix.column_stride),
        "describe a matrix");
  Owned<cublasLtMatrixLayout_t> owned(layout, cublasLtMatrixLayoutDestroy);
  set<int32_t>(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, product.batch);
  set<int64_t>(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
               matrix.batch_stride);
  return owned;
}

// Halves are summed in float32 too.
Owned<cublasLtMatmulDesc_t> operation_of(const Product& product) {
  const bool in_tf32 = product.allows_tf32 && product.dtype == DType::float32;
  cublasLtMatmulDesc_t operation = nullptr;
  check(cublasLtMatmulDescCreate(&operation, in_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F),
        "describe a product");
  Owned<cublasLtMatmulDesc_t> owned(operation, cublasLtMatmulDescDestroy);
  const auto setter = cublasLtMatmulDescSetAttribute;
  set<int32_t>(setter, operation, CUBLASLT_MATMUL_DESC_TRANSA,
               product.weight.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set<int32_t>(setter, operation, CUBLASLT_MATMUL_DESC_TRANSB, product.x.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (product.epilogue.adds_bias)
    set<uint32_t>(setter, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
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
  explicit Description(const Product& product)
      : operation(operation_of(product)),
        weight(layout_of(product, product.weight)),
        x(layout_of(product, product.x)),
        y(layout_of(product, product.y)),
        preference(preference_of(product)) {}

  void set_bias(Address bias) const {
    set<Address>(cublasLtMatmulDescSetAttribute, operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }

  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> weight, x, y;
  Owned<cublasLtMatmulPreference_t> preference;
};

}  // namespace

Cublas::Cublas(const Stream& stream) : stream_(stream) {
  std::ignore = stream.use();
  cublasLtHandle_t handle = nullptr;
  check(cublasLtCreate(&handle), "start");
  handle_ = {handle, cublasLtDestroy};
}

void Cublas::check_description(const Product& product) { Description(product).set_bias(0); }

std::optional<Routine> Cublas::prepare(const Product& product) const {
  const Description call(product);
  const Epilogue epilogue = product.epilogue;
  // The choice looks at how the bias is aligned, so a stand-in with the least that a real one has takes its place.
  const Memory stand_in = epilogue.adds_bias ? stream_.allocate(2 * library_alignment) : nullptr;
  if (stand_in) call.set_bias(*stand_in + library_alignment);

  std::ignore = stream_.use();
  cublasLtMatmulHeuristicResult_t best{};
  int count = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle_.get(), call.operation.get(), call.weight.get(), call.x.get(), call.y.get(),
                                     call.y.get(), call.preference.get(), 1, &best, &count);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "plan a product");
  if (count == 0 || best.state != CUBLAS_STATUS_SUCCESS) return std::nullopt;

  const auto run = [call, epilogue, best, stream = stream_, handle = handle_](const Arguments& at) {
    if (epilogue.adds_bias) call.set_bias(at.bias);
    const float one = 1, residual_share = epilogue.adds_residual ? 1 : 0;
    check(cublasLtMatmul(handle.get(), call.operation.get(), &one, pointer(at.weight), call.weight.get(), pointer(at.x),
                         call.x.get(), &residual_share, pointer(epilogue.adds_residual ? at.residual : at.y),
                         call.y.get(), pointer(at.y), call.y.get(), &best.algo, pointer(at.workspace),
                         best.workspaceSize, stream.use()),
          "multiply");
  };
  return Routine{"cublas", static_cast<int64_t>(best.workspaceSize), 0, run};
}

}  // namespace nncv::cuda
