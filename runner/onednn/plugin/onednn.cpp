// oneDNN's activations can turn NaN into a number, so no primitive here has one.
#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "runner/onednn/library.h"
#include "runner/plugin.h"

namespace nncv::onednn {
namespace {

using Description = dnnl::memory::desc;
using Type = dnnl::memory::data_type;

constexpr bool may_be_empty = true;

/// OpenMP's threads would spin beside nncv's, so it is kept from starting any while this lives.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

const dnnl::engine& engine() {
  static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
  return instance;
}

dnnl::stream& stream() {
  thread_local dnnl::stream instance(engine());
  return instance;
}

// The environment can ask oneDNN for less precision, and its own scratch memory belongs to one thread.
dnnl::primitive_attr exact_and_portable() {
  dnnl::primitive_attr attributes;
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

dnnl::memory memory_at(const Description& description, const void* address) {
  return {description, engine(), const_cast<void*>(address)};
}

class Compiled : public Primitive {
 public:
  Compiled(const dnnl::primitive_desc& plan, Description stored_weight)
      : primitive_(plan),
        stored_weight_(std::move(stored_weight)),
        x_(plan.src_desc(0)),
        weight_(plan.weights_desc(0)),
        bias_(plan.weights_desc(1)),
        y_(plan.dst_desc(0)),
        scratch_(plan.scratchpad_desc()) {
    name = plan.impl_info_str();
    const std::vector<uint8_t> blob = weight_.get_blob();
    weight_layout.assign(blob.begin(), blob.end());
    weight_bytes = static_cast<int64_t>(weight_.get_size());
    scratch_bytes = static_cast<int64_t>(scratch_.get_size());
  }

  void lay_out(const void* weight, void* to) const override {
    const OneThread alone;
    dnnl::memory source = memory_at(stored_weight_, weight), target = memory_at(weight_, to);
    dnnl::reorder(source, target).execute(stream(), source, target);
  }

  void run(const void* x, const void* weight, const void* bias, void* y, void* scratch) const override {
    const OneThread alone;
    std::unordered_map<int, dnnl::memory> arguments = {{DNNL_ARG_SRC, memory_at(x_, x)},
                                                       {DNNL_ARG_WEIGHTS, memory_at(weight_, weight)},
                                                       {DNNL_ARG_DST, memory_at(y_, y)}};
    if (bias != nullptr) arguments[DNNL_ARG_BIAS] = memory_at(bias_, bias);
    if (scratch_bytes > 0) arguments[DNNL_ARG_SCRATCHPAD] = memory_at(scratch_, scratch);
    primitive_.execute(stream(), arguments);
  }

 private:
  dnnl::primitive primitive_;
  Description stored_weight_, x_, weight_, bias_, y_, scratch_;
};

Description in_any_layout(const Description& stored) {
  return {stored.get_dims(), stored.get_data_type(), dnnl::memory::format_tag::any};
}

template <class Operation>
std::shared_ptr<const Primitive> convolution_by(const Convolution& wanted, dnnl::algorithm algorithm) {
  const auto floats = [](const Operand& operand) { return Description(operand.extents, Type::f32, operand.strides); };
  const Description weight = floats(wanted.weight);
  Numbers gaps = wanted.dilations;
  for (int64_t& gap : gaps) --gap;
  const typename Operation::primitive_desc plan(
      engine(), dnnl::prop_kind::forward_inference, algorithm, floats(wanted.x),
      wanted.lays_weight_out ? in_any_layout(weight) : weight,
      wanted.has_bias ? floats({{wanted.y.extents[1]}, {1}}) : Description(), floats(wanted.y), wanted.strides, gaps,
      wanted.pads_before, wanted.pads_after, exact_and_portable(), may_be_empty);
  return plan ? std::make_shared<Compiled>(plan, weight) : nullptr;
}

std::shared_ptr<const Primitive> convolution(const Convolution& wanted) {
  const OneThread alone;
  return wanted.is_transposed
             ? convolution_by<dnnl::deconvolution_forward>(wanted, dnnl::algorithm::deconvolution_direct)
             : convolution_by<dnnl::convolution_forward>(wanted, dnnl::algorithm::convolution_direct);
}

std::shared_ptr<const Primitive> product(const Product& wanted) {
  const OneThread alone;
  const auto matrix = [&](int64_t rows, int64_t columns, Type for_bytes, Type otherwise) {
    return Description({rows, columns}, wanted.kind == Product::Kind::bytes ? for_bytes : otherwise,
                       dnnl::memory::format_tag::ab);
  };
  const Description weight = matrix(wanted.depth, wanted.columns, Type::s8, Type::bf16);
  const dnnl::matmul::primitive_desc plan(
      engine(), matrix(wanted.rows, wanted.depth, Type::u8, Type::bf16), in_any_layout(weight),
      matrix(wanted.rows, wanted.columns, Type::s32, Type::f32), exact_and_portable(), may_be_empty);
  // Its kernels for older processors saturate, or pass the sums through floats.
  const std::string_view name = plan ? plan.impl_info_str() : "";
  const bool is_exact =
      name.starts_with("brg_matmul") && (name.contains("vnni") || name.contains("amx") || name.contains("bf16"));
  return is_exact ? std::make_shared<Compiled>(plan, weight) : nullptr;
}

}  // namespace
}  // namespace nncv::onednn

const void* nncv_plugin(int version) {
  using namespace nncv::onednn;
  static const Library library{convolution, product};
  return version == Library::version ? &library : nullptr;
}
