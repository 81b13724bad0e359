#include "runner/cpu/fusion/epilogue.h"
#include "runner/cpu/kernels/lanes.h"
#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {
namespace {

/// Whether a value is the constant 0, 1, 2 and so on along its last axis, and has no other.
bool counts_up(const Value& value) {
  const Tensor* known = value.known();
  return known != nullptr && known->rank() > 0 && known->extents().back() == known->count() &&
         known->integers() == iota(0, known->count());
}

/// The product of a mask, as floats, with a stored table. Its other rows count for nothing only if they are finite.
const Node* product_of(const Compiler& compiler, const Value& mask) {
  const Node* cast = compiler.only_reader(mask, "Cast");
  const Node* product = cast != nullptr ? compiler.only_reader(cast->outputs[0], "MatMul") : nullptr;
  if (product == nullptr) return nullptr;
  const Value& table = product->inputs[1];
  if (!table.is_weight() || table.dtype() != DType::float32 || table.rank() != 2 || table.known()->count() == 0)
    return nullptr;
  const std::span values(table.known()->data<float>(), table.known()->count());
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); }) ? product : nullptr;
}

// JAX and TensorFlow export an embedding as the product of one-hot rows with a table. That is a look-up.
bool look_up(Compiler& compiler, const Node& equal) {
  const Value &mask = equal.outputs[0], &classes = equal.inputs[equal.inputs[0].known() != nullptr ? 0 : 1];
  const bool has_indices = classes.dtype() == DType::int32 || classes.dtype() == DType::int64;
  if (!has_indices || !counts_up(classes) || classes.dim(-1) != mask.dim(-1)) return false;
  const View indices = compiler.view(other_input(equal, classes)).broadcast(mask.extents());
  const Node* product = indices.strides.back() == 0 ? product_of(compiler, mask) : nullptr;
  if (product == nullptr) return false;

  compiler.absorb(*compiler.only_reader(mask));
  compiler.absorb(*product);
  const View table = compiler.dense(product->inputs[1]);
  Epilogue epilogue(compiler, product->outputs[0], {row_major(mask.rank())}, Epilogue::Ability::nothing);
  epilogue.allocate(compiler, row_major(mask.rank()));
  compiler.add_step("look-up", concat(epilogue.views(), {indices, table}),
                    [=, offsets = indices.offsets(iota(0, mask.rank() - 1))] {
                      constexpr int64_t element_cost = 4;
                      const int64_t width = table.extents[1];
                      parallel_for(std::ssize(offsets), element_cost * width, [&](int64_t begin, int64_t end) {
                        const Target target = epilogue.target().at(begin, 0);
                        for (int64_t row = begin; row < end; ++row) {
                          const int64_t index = indices.dtype == DType::int32 ? indices.data<int32_t>()[offsets[row]]
                                                                              : indices.data<int64_t>()[offsets[row]];
                          float* y = target.sink.at(row - begin, 0).y;
                          if (index >= 0 && index < table.extents[0])
                            std::copy_n(table.data() + (index * width), width, y);
                          else
                            std::fill_n(y, width, 0);
                        }
                        target.finish(end - begin, width);
                      });
                    });
  return true;
}

bool mark_classes(Compiler& compiler, const Node& node) {
  if (node.inputs[0].dtype() != DType::int64) return false;
  const View classes = compiler.dense(node.inputs[0]), values = compiler.dense(node.inputs[2]),
             y = compiler.output(node.outputs[0]);
  compiler.add_copy(values.at(0, 0).broadcast(y.extents), y);
  compiler.add_step(
      "loop", {classes, values, y}, [=, lanes = Lanes::along(y, AttributeReader(node.attributes).integer("axis"))] {
        const int64_t size = size_of(y.dtype);
        for (int64_t k = 0; k < lanes.outer * lanes.inner; ++k) {
          const int64_t given = classes.data<int64_t>()[k], hot = given < 0 ? given + lanes.length : given;
          if (hot < 0 || hot >= lanes.length) continue;
          const int64_t place = lanes.start(k / lanes.inner, k % lanes.inner) + (hot * lanes.inner);
          std::copy_n(values.data<char>() + size, size, y.data<char>() + (place * size));
        }
      });
  return true;
}

}  // namespace

Kernels one_hot() {
  return {
      {"Equal", look_up, true},
      {"OneHot", mark_classes, true},
  };
}

}  // namespace nncv::cpu
