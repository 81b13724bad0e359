#include "runner/cuda/chains.h"

namespace nncv::cuda {
namespace {

/// Follows a result from node to node. A value that is read several times is saved, and the chain cannot end before it
/// has taken in all those reads.
class TailMaker {
 public:
  TailMaker(const Compiler& compiler, Tail start) : compiler_(compiler), tail_(std::move(start)) {}

  Tail longest() {
    Tail closed = tail_;
    while (take_next())
      if (open_reads_ == 0) closed = tail_;
    return closed;
  }

 private:
  bool take_next() {
    const Value current = tail_.result;
    const Node* node = compiler_.first_reader(current);
    if (node == nullptr || node->outputs[0].type() != current.type()) return false;
    std::optional<Links> links = links_of(*node, std::ranges::find(node->inputs, current) - node->inputs.begin());
    if (!links || links->empty() || links->size() + tail_.links.size() > most_steps) return false;

    if (compiler_.use_count(current) > 1) {
      if (open_reads_ > 0) return false;
      saved_ = current;
      open_reads_ = compiler_.use_count(current) - 1;
      links->front().saves = true;
    }
    for (Link& link : *links) {
      link.reads_saved = link.operand && link.operand == saved_;
      if (link.reads_saved)
        --open_reads_;
      else if (link.operand && !compiler_.is_ready(link.operand))
        return false;
    }
    tail_.links = concat(std::move(tail_.links), *links);
    tail_.result = node->outputs[0];
    tail_.nodes.push_back(node);
    return true;
  }

  const Compiler& compiler_;
  Tail tail_;
  Value saved_;
  int64_t open_reads_ = 0;
};

bool is_float_constant(const Value& value) {
  return value.is_weight() && is_float(value.dtype()) && value.known()->count() == 1;
}

Step step_of(const Link& link) {
  Step step{link.function, Source::constant, link.saves, link.is_swapped, link.constant, link.parameter};
  if (link.reads_saved)
    step.source = Source::saved;
  else if (link.operand && is_float_constant(link.operand))
    step.constant = static_cast<float>(link.operand.known()->real());
  else if (link.operand)
    step.source = Source::memory;
  return step;
}

}  // namespace

// Integers wrap at their own width after each node, which a chain would leave out.
Tail Tail::of(const Compiler& compiler, const Value& result, Links own) {
  Tail start{std::move(own), result};
  return is_float(result.dtype()) ? TailMaker(compiler, std::move(start)).longest() : start;
}

void Tail::settle(Compiler& compiler, const View& view) const {
  for (const Node* node : nodes) compiler.absorb(*node);
  compiler.bind(result, view);
}

void launch_chain(Compiler& compiler, std::string_view kernel, const Links& links, const View& result,
                  const Views& operands, std::function<Launch(const Chain&, const Sweep&)> make) {
  const std::vector<Step> steps = mapped(links, step_of);
  Views in_memory;
  for (size_t k = 0; k < links.size(); ++k)
    if (steps[k].source == Source::memory)
      in_memory.push_back(compiler.view(links[k].operand).broadcast(result.extents));

  const Views all = concat(concat({result}, operands), in_memory);
  compiler.launch(kernel, all, [=, sweep = Sweep(all), make = std::move(make)] {
    Chain chain = sweep.chain(result);
    for (auto next = in_memory.begin(); Step step : steps) {
      if (step.source == Source::memory) step.operand = sweep.operand(*next++);
      chain.steps[chain.length++] = step;
    }
    return make(chain, sweep);
  });
}

void launch_map(Compiler& compiler, const View& x, const View& result, const Links& links) {
  const View source = x.broadcast(result.extents);
  const bool in_floats = is_float(x.dtype) || is_float(result.dtype);
  launch_chain(compiler, links.empty() ? "copy" : "chain", links, result, {source},
               [=](const Chain& chain, const Sweep& sweep) -> Launch {
                 if (in_floats) return Map<float>{chain, sweep.operand(source)};
                 return Map<int64_t>{chain, sweep.operand(source)};
               });
}

View copied(Compiler& compiler, const View& x, const Ints& order, DType dtype) {
  View copy = compiler.program().allocate(dtype, x.extents, order);
  launch_map(compiler, x, copy);
  return copy;
}

View reshaped(Compiler& compiler, const View& x, const Ints& extents) {
  if (const auto view = x.reshaped(extents)) return *view;
  return *copied(compiler, x, row_major(x.rank()), x.dtype).reshaped(extents);
}

View padded(Compiler& compiler, const View& x, const Ints& order, const Ints& pads, const View& filler) {
  const Ints extents =
      mapped(row_major(x.rank()), [&](int64_t axis) { return pads[axis] + x.extents[axis] + pads[axis + x.rank()]; });
  View y = compiler.program().allocate(filler.dtype, extents, order), inside = y;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = pads[axis], after = pads[axis + x.rank()];
    if (before > 0) launch_map(compiler, filler, inside.sliced(axis, 0, before));
    if (after > 0) launch_map(compiler, filler, inside.sliced(axis, extents[axis] - after, after));
    inside = inside.sliced(axis, before, x.extents[axis]);
  }
  launch_map(compiler, x, inside);
  return y;
}

Value per_channel(Compiler& compiler, const Value& list, const Value& image) {
  const Ints extents = concat(list.extents(), Ints(image.rank() - 2, 1));
  if (list.is_weight()) return Value::weight(list.name(), list.known()->reshaped(extents));
  Value column(list.name(), {list.dtype(), to_shape(extents)});
  compiler.bind(column, *compiler.view(list).reshaped(extents));
  return column;
}

}  // namespace nncv::cuda
