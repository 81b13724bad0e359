// The convolutions that oneDNN runs. Its activations can turn NaN into a number, so none is fused into them.
#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "graph/ops/window.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/kernels/pieces.h"
#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {
namespace {

using Description = dnnl::memory::desc;

const dnnl::engine& engine() {
  static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
  return instance;
}

// OpenMP's threads would spin beside ours, so each primitive runs on one thread, and the work is cut up here.
dnnl::stream& stream() {
  omp_set_num_threads(1);
  thread_local dnnl::stream instance(engine());
  return instance;
}

Description describe(const Ints& extents, const Ints& strides) {
  return {extents, dnnl::memory::data_type::f32, strides};
}

// oneDNN sees every weight as [groups, out, in, kernel...], with no first axis for a single group.
Description describe_weight(const Ints& stored, int64_t groups, bool transposed) {
  const Ints grouped = concat({groups, stored[0] / groups}, drop(stored, 1));
  Ints axes = row_major(std::ssize(grouped));
  if (transposed) std::swap(axes[1], axes[2]);
  axes = drop(axes, groups == 1 ? 1 : 0);
  return describe(picked(grouped, axes), picked(strides_of(grouped), axes));
}

/// Copies a weight into the layout that a primitive chose, once.
View laid_out(Compiler& compiler, const Value& weight, const Description& from, Description to) {
  const Ints recipe = concat({onednn_layout}, listed<int64_t>(to.get_blob()));
  const auto fill = [&](char* elements) {
    dnnl::memory source(from, engine(), const_cast<float*>(weight.known()->data<float>())), target(to, engine(), elements);
    dnnl::reorder(source, target).execute(stream(), source, target);
  };
  return compiler.program().laid_out(compiler.view(weight), concat(recipe, from.get_strides()), DType::float32,
                                     {static_cast<int64_t>(to.get_size() / sizeof(float))}, fill);
}

/// A primitive with its arguments, which go by oneDNN's numbers for them.
class Call {
 public:
  Call(const dnnl::primitive_desc_base& description, std::map<int, View> arguments)
      : primitive_(description.get()), arguments_(std::move(arguments)) {
    for (const auto& [number, view] : arguments_)
      memories_[number] = {description.query_md(dnnl::query::exec_arg_md, number), engine(), DNNL_MEMORY_NONE};
    memories_[DNNL_ARG_SCRATCHPAD] = {description.scratchpad_desc(), engine(), DNNL_MEMORY_NONE};
  }

  void operator()(const View& scratch) const {
    memories_.at(DNNL_ARG_SCRATCHPAD).set_data_handle(scratch.data());
    for (const auto& [number, view] : arguments_) memories_.at(number).set_data_handle(view.data());
    primitive_.execute(stream(), memories_);
  }

 private:
  dnnl::primitive primitive_;
  std::map<int, View> arguments_;
  std::unordered_map<int, dnnl::memory> memories_;
};

Ints extents_in(const Value& image, const Share& samples, const Share& rows) {
  return replaced(replaced(image.extents(), 0, samples.size()), 2, rows.size());
}

View view_in(const View& image, const Share& samples, const Share& rows) {
  return image.sliced(0, samples.begin, samples.size()).sliced(2, rows.begin, rows.size());
}

// The environment can ask oneDNN for less precision, and its own scratch memory belongs to one thread.
dnnl::primitive_attr exact_and_portable() {
  dnnl::primitive_attr attributes;
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

/// `weight` is how it lies, or how it may be laid out. The result is empty if oneDNN has no kernel.
template <class Primitive>
Primitive::primitive_desc plan(const Node& node, const Piece& piece, const Description& weight,
                               const Ints& pads_after) {
  constexpr bool transposed = std::is_same_v<Primitive, dnnl::deconvolution_forward>, may_be_empty = true;
  const ops::Window window{AttributeReader(node.attributes)};
  const auto image = [&](const Value& value, const Share& rows) {
    const Ints extents = extents_in(value, piece.samples, rows);
    return describe(extents, Layout::dense(extents, channels_last(value.rank())).strides);
  };
  std::ignore = stream();
  return {engine(),
          dnnl::prop_kind::forward_inference,
          transposed ? dnnl::algorithm::deconvolution_direct : dnnl::algorithm::convolution_direct,
          image(node.inputs[0], piece.input_rows),
          weight,
          node.input(2) ? describe(node.input(2).extents(), {1}) : Description(),
          image(node.outputs[0], piece.rows),
          window.strides,
          mapped(window.dilations, [](int64_t dilation) { return dilation - 1; }),
          replaced(window.pads_before(), 0, piece.pad_before),
          replaced(pads_after, 0, piece.pad_after),
          exact_and_portable(),
          may_be_empty};
}

template <class Primitive>
bool convolve_with_onednn(Compiler& compiler, const Node& node) {
  constexpr bool transposed = std::is_same_v<Primitive, dnnl::deconvolution_forward>;
  const Value x = node.inputs[0], weight = node.inputs[1], bias = node.input(2), y = node.outputs[0];
  if (x.rank() > 5) return false;
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  Ints after = window.pads_after();
  if (transposed) std::ranges::transform(after, attributes.integers("output_padding"), after.begin(), std::minus{});

  const int64_t cost = product((transposed ? x : y).extents()) * product(drop(weight.extents(), 1));
  const std::vector<Piece> pieces = pieces_of(node, after[0], cost);
  const Description stored = describe_weight(weight.extents(), attributes.integer("group"), transposed);
  const Description any_layout(stored.get_dims(), dnnl::memory::data_type::f32, dnnl::memory::format_tag::any);
  // Choosing a kernel takes a millisecond, and most pieces have one form.
  std::map<Ints, typename Primitive::primitive_desc> by_form;
  const auto plans = mapped(pieces, [&](const Piece& piece) {
    const Ints form = {piece.samples.size(), piece.rows.size(), piece.input_rows.size(), piece.pad_before,
                       piece.pad_after};
    if (!by_form.contains(form))
      by_form[form] = plan<Primitive>(node, piece, weight.is_weight() ? any_layout : stored, after);
    return by_form[form];
  });
  if (!std::ranges::all_of(plans, [](const auto& one) { return static_cast<bool>(one); })) return false;

  const Ints order = channels_last(x.rank());
  const View input = compiler.dense(x, order), output = compiler.output(y, order);
  Views views;
  std::vector<Call> calls;
  int64_t scratch_bytes = 0;
  for (size_t k = 0; k < pieces.size(); ++k) {
    const View weights = weight.is_weight() ? laid_out(compiler, weight, stored, plans[k].weights_desc()) : compiler.dense(weight);
    scratch_bytes = std::max<int64_t>(scratch_bytes, plans[k].scratchpad_desc().get_size());
    std::map<int, View> arguments = {{DNNL_ARG_SRC, view_in(input, pieces[k].samples, pieces[k].input_rows)},
                                     {DNNL_ARG_DST, view_in(output, pieces[k].samples, pieces[k].rows)},
                                     {DNNL_ARG_WEIGHTS, weights}};
    if (bias) arguments.emplace(DNNL_ARG_BIAS, compiler.dense(bias));
    for (const auto& [number, view] : arguments) views.push_back(view);
    calls.emplace_back(plans[k], std::move(arguments));
  }
  const Views scratches = mapped(iota(0, std::min(std::ssize(calls), threads_for(cost))), [&](int64_t /*part*/) {
    return compiler.program().allocate_floats({(scratch_bytes / 4) + 1});
  });
  compiler.add_step(plans[0].impl_info_str(), concat(views, scratches), [calls, scratches, cost] {
    for_each_of(std::ssize(calls), std::min(std::ssize(scratches), threads_for(cost)),
                [&](int64_t part, int64_t piece) { calls[piece](scratches[part]); });
  });
  return true;
}

}  // namespace

Kernels onednn() {
  return {
      {"Conv", convolve_with_onednn<dnnl::convolution_forward>},
      {"ConvTranspose", convolve_with_onednn<dnnl::deconvolution_forward>},
  };
}

}  // namespace nncv::cpu
