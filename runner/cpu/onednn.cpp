#include "runner/cpu/onednn.h"

namespace nncv::cpu {
namespace {

dnnl::stream& stream() {
  thread_local dnnl::stream instance(engine());
  return instance;
}

std::optional<Activation> clipping(const Node& node) {
  if (!std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight)) return std::nullopt;
  const auto bound = [&](int64_t k, float absent) {
    return node.input(k) ? static_cast<float>(node.input(k).known()->real()) : absent;
  };
  const float low = bound(1, -HUGE_VALF), high = bound(2, HUGE_VALF);
  return low <= high ? std::optional(Activation{dnnl::algorithm::eltwise_clip_v2, low, high}) : std::nullopt;
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
  return instance;
}

Description describe(const Ints& extents, const Ints& strides) {
  return {extents, dnnl::memory::data_type::f32, strides};
}
Description any_layout(const Ints& extents) {
  return {extents, dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
}

void add_primitive(Compiler& compiler, const dnnl::primitive_desc_base& primitive, const Arguments& arguments) {
  std::unordered_map<int, dnnl::memory> memories;
  for (const auto& [number, view] : arguments)
    memories[number] = dnnl::memory(primitive.query_md(dnnl::query::exec_arg_md, number), engine(), DNNL_MEMORY_NONE);
  const std::vector<View> views = mapped(arguments, [](const auto& argument) { return argument.second; });
  compiler.add_step(primitive.impl_info_str(), views, [work = dnnl::primitive(primitive.get()), memories, arguments] {
    for (const auto& [number, view] : arguments) memories.at(number).set_data_handle(view.data());
    work.execute(stream(), memories);
  });
}

View laid_out(Compiler& compiler, const Tensor& weight, const Description& from, const Description& to) {
  View view = compiler.program().reserve(static_cast<int64_t>(to.get_size()));
  dnnl::memory source(from, engine(), const_cast<float*>(weight.data<float>())), target(to, engine(), view.data());
  dnnl::reorder(source, target).execute(stream(), source, target);
  return view;
}

std::optional<Activation> activation_of(const Compiler& compiler, const Node& node) {
  using enum dnnl::algorithm;
  static const std::map<std::string_view, Activation> table = {
      {"Elu", {eltwise_elu}},
      {"Gelu", {eltwise_gelu_erf}},
      {"HardSigmoid", {eltwise_hardsigmoid}},
      {"HardSwish", {eltwise_hardswish, 1.0F / 6, 0.5F}},
      {"LeakyRelu", {eltwise_relu}},
      {"Relu", {eltwise_relu}},
      {"Sigmoid", {eltwise_logistic}},
      {"Swish", {eltwise_swish}},
      {"Tanh", {eltwise_tanh}},
  };
  if (compiler.is_careful()) return std::nullopt;
  if (node.op == "Clip") return clipping(node);
  const auto found = table.find(node.op);
  if (found == table.end()) return std::nullopt;
  const AttributeReader attributes(node.attributes);
  const auto [algorithm, alpha, beta] = found->second;
  return Activation{attributes.text("approximate", "") == "tanh" ? eltwise_gelu_tanh : algorithm,
                    static_cast<float>(attributes.real("alpha", alpha)),
                    static_cast<float>(attributes.real("beta", beta))};
}

PostOps::PostOps(const Compiler& compiler, Value result, Ints order, const Ints& extents)
    : result_(std::move(result)), order_(std::move(order)) {
  constexpr int most_post_ops = 4;
  const Description whole =
      describe(extents, extents.size() == order_.size() ? strides_in(order_, extents) : strides_of(extents));
  dnnl::post_ops operations;
  for (const Node* next = compiler.only_reader(result_); next != nullptr && operations.len() < most_post_ops;
       next = compiler.only_reader(result_)) {
    const Value other = next->input(next->inputs[0] == result_ ? 1 : 0);
    if (const auto activation = activation_of(compiler, *next)) {
      operations.append_eltwise(activation->algorithm, activation->alpha, activation->beta);
    } else if (next->op == "Add" && other.type() == result_.type() && compiler.is_ready(other)) {
      const bool in_place = nodes_.empty() && compiler.is_expiring(other, order_);
      addends_[in_place ? DNNL_ARG_DST : DNNL_ARG_ATTR_MULTIPLE_POST_OP(operations.len()) | DNNL_ARG_SRC_1] = other;
      in_place ? operations.append_sum() : operations.append_binary(dnnl::algorithm::binary_add, whole);
    } else {
      break;
    }
    nodes_.push_back(next);
    result_ = next->outputs[0];
  }
  attributes_.set_post_ops(operations);
}

void PostOps::add(Compiler& compiler, const dnnl::primitive_desc_base& primitive, Arguments arguments) const {
  for (const Node* node : nodes_) compiler.absorb(*node);
  compiler.program().may_lose_nan |= nodes_.size() > addends_.size();
  for (const auto& [number, addend] : addends_) arguments.emplace(number, compiler.dense(addend, order_));
  if (arguments.contains(DNNL_ARG_DST))
    compiler.bind(result_, arguments.at(DNNL_ARG_DST));
  else
    arguments.emplace(DNNL_ARG_DST, compiler.output(result_, order_));
  add_primitive(compiler, primitive, arguments);
}

}  // namespace nncv::cpu
