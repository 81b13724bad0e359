#include "runner/cpu/cached_attention.h"

#include "graph/base/blame.h"
#include "graph/ops/attention.h"
#include "reference/reference.h"
#include "runner/cpu/runtime/memory.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/product.h"
#include "runner/cpu/vector/rows.h"

namespace nncv::cpu {
namespace {

/// A tensor of [batch, heads, length, size] with room to grow longer. Tokens are only ever added, so what it was stays
/// readable.
class GrowingTensor {
 public:
  /// Products want the keys with a row for each feature, and the values with a row for each token.
  enum class Rows { features, tokens };

  explicit GrowingTensor(Rows rows) : rows_(rows) {}

  /// Gives both joined, as a tensor whose elements are gathered only if somebody reads them.
  Tensor extend(const Tensor& past, const Tensor& recent) {
    const int64_t known = past.extents()[2], length = known + recent.extents()[2];
    const Ints extents = replaced(recent.extents(), 2, length);
    if (length > capacity_ || !(past == latest_)) {
      make_room(extents);
      put(past.cast(DType::float32), 0);
    }
    put(recent.cast(DType::float32), known);
    return latest_ = Tensor::deferred(past.dtype(), extents,
                                      [room = room_, extents, strides = strides_, dtype = past.dtype()] {
                                        return room.strided(extents, strides).cast(dtype);
                                      });
  }

  /// The matrix of one sample's head.
  [[nodiscard]] const float* operator[](int64_t item) const { return room_.data<float>() + (item * strides_[1]); }
  [[nodiscard]] int64_t row_stride() const { return strides_[rows_ == Rows::tokens ? 2 : 3]; }

 private:
  void make_room(const Ints& extents) {
    // An odd number of cache lines keeps the rows from meeting in one set of the cache.
    constexpr int64_t line = cache_line / sizeof(float);
    const int64_t capacity = rounded_up(extents[2] * 3 / 2, 8 * line) + line, size = rounded_up(extents[3], line);
    room_ = Tensor(DType::float32, {extents[0], extents[1], capacity * size});
    capacity_ = capacity;
    strides_ = concat({extents[1] * capacity * size, capacity * size},
                      rows_ == Rows::tokens ? Ints{size, 1} : Ints{1, capacity});
  }

  void put(const Tensor& tokens, int64_t start) {
    const int64_t count = tokens.extents()[2], size = tokens.extents()[3], step = strides_[3];
    for (int64_t row = 0; row * size < tokens.count(); ++row) {
      const float* from = tokens.data<float>() + (row * size);
      float* to = room_.mutable_data<float>() + (row / count * strides_[1]) + ((start + (row % count)) * strides_[2]);
      for (int64_t k = 0; k < size; ++k) to[k * step] = from[k];
    }
  }

  Rows rows_;
  Tensor room_, latest_;
  int64_t capacity_ = 0;
  Ints strides_;
};

/// What is added to the scores, for each query.
class Biases {
 public:
  Biases(const Datum& mask, const Ints& scores)
      : extents_(scores), terms_(mask ? mask.tensor() : Tensor(DType::float32, {scores[3]})) {
    if (terms_.dtype() == DType::boolean)
      terms_ = Tensor::of(DType::float32, terms_.extents(),
                          mapped(terms_.reals(), [](double is_seen) { return std::log(is_seen); }));
    if (terms_.dtype() != DType::float32) terms_ = terms_.cast(DType::float32);
    strides_ = broadcast_strides(terms_.extents(), 4);
  }

  [[nodiscard]] std::span<const float> operator[](int64_t row) const {
    int64_t offset = 0;
    for (const int64_t axis : {2, 1, 0})
      offset += std::exchange(row, row / extents_[axis]) % extents_[axis] * strides_[axis];
    return {terms_.data<float>() + offset, static_cast<size_t>(extents_[3])};
  }

 private:
  Ints extents_, strides_;
  Tensor terms_;
};

/// Whether the shapes agree, and the mask reaches every key.
bool is_usual(const Data& inputs) {
  const auto extents = [&](int64_t k) -> const Ints& { return inputs[k].tensor().extents(); };
  const Ints &q = extents(ops::queries), &k = extents(ops::keys), &v = extents(ops::values),
             &past = extents(ops::past_keys);
  if (std::ranges::any_of(std::array{&q, &k, &v, &past}, [](const Ints* one) { return one->size() != 4; }))
    return false;
  if (product(q) == 0 || product(k) == 0 || product(v) == 0 || q[0] != k[0] || q[1] % k[1] != 0 || q[3] != k[3])
    return false;
  if (first(k, 3) != first(v, 3) || past != replaced(k, 2, past[2]) ||
      extents(ops::past_values) != replaced(v, 2, past[2]))
    return false;
  if (!inputs[ops::mask]) return true;
  const Ints &mask = extents(ops::mask), scores = replaced(q, 3, past[2] + k[2]);
  const auto fits = [](int64_t own, int64_t wanted) { return own == wanted || own == 1; };
  return !mask.empty() && mask.back() == scores[3] && std::ranges::equal(mask, last(scores, std::ssize(mask)), fits);
}

class CachedAttention {
 public:
  CachedAttention(Node node, int threads)
      : node_(std::move(node)),
        threads_(threads),
        cap_(static_cast<float>(AttributeReader(node_.attributes).real("softcap"))) {}

  Data run(const Data& inputs, Profile* profile) {
    Data results;
    const auto work = [&] { results = is_usual(inputs) ? attend(inputs) : reference::interpret(node_, inputs); };
    on_behalf_of(node_.origin,
                 [&] { profile != nullptr ? profile->time(this, node_.origin, "cached attention", work) : work(); });
    return results;
  }

 private:
  Data attend(const Data& inputs) {
    const ThreadLimit limit(threads_);
    const Tensor q = inputs[ops::queries].tensor().cast(DType::float32);
    const Tensor keys = keys_.extend(inputs[ops::past_keys].tensor(), inputs[ops::keys].tensor());
    const Tensor values = values_.extend(inputs[ops::past_values].tensor(), inputs[ops::values].tensor());
    const int64_t size = q.extents()[3], length = keys.extents()[2], width = values.extents()[3];
    const auto scale = static_cast<float>(ops::score_scale(AttributeReader(node_.attributes), size));
    const Biases biases(inputs[ops::mask], replaced(q.extents(), 3, length));
    Tensor y(DType::float32, replaced(q.extents(), 3, width));

    // The queries of all heads that share their keys are the rows of one product.
    constexpr int64_t block_rows = 24;
    const int64_t items = product(first(keys.extents(), 2)), rows = q.count() / size / items,
                  blocks = units_in(rows, block_rows);
    const int64_t parts = std::min(items * blocks, threads_for(items * rows * length * size));
    scores_.resize(parts * block_rows * length);
    const Ints counting = iota(0, std::max(size, length));

    for_each_of(items * blocks, parts, [&](int64_t part, int64_t block) {
      const int64_t item = block / blocks;
      const Share own(rows, block % blocks, blocks);
      const int64_t first_row = (item * rows) + own.begin;
      float* scores = &scores_[part * block_rows * length];
      const auto multiply = [&](const float* a, int64_t depth, const GrowingTensor& b, int64_t columns,
                                float* product) {
        std::array<int64_t, block_rows> starts{};
        for (int64_t row = 0; row < own.size(); ++row) starts[row] = row * depth;
        vector::multiply_in_place({a, std::span(starts).first(own.size())}, std::span(counting).first(depth), b[item],
                                  b.row_stride(), columns, {product, columns});
      };
      multiply(q.data<float>() + (first_row * size), size, keys_, length, scores);
      for (int64_t row = 0; row < own.size(); ++row) weigh(scores + (row * length), scale, biases[first_row + row]);
      multiply(scores, length, values_, width, y.mutable_data<float>() + (first_row * width));
    });
    return {y.cast(node_.outputs[0].dtype()), keys, values};
  }

  void weigh(float* scores, float scale, std::span<const float> biases) const {
    const int64_t length = std::ssize(biases);
    if (std::ranges::all_of(biases, [](float bias) { return bias == -HUGE_VALF; })) {
      std::fill_n(scores, length, 0);
      return;
    }
    if (cap_ > 0)
      std::transform(scores, scores + length, scores, [&](float score) { return std::tanh(score * scale / cap_); });
    std::transform(scores, scores + length, biases.data(), scores,
                   [factor = cap_ > 0 ? cap_ : scale](float score, float bias) { return (score * factor) + bias; });
    vector::softmax(scores, length, false, scores);
  }

  Node node_;
  int threads_;
  float cap_;
  GrowingTensor keys_{GrowingTensor::Rows::features}, values_{GrowingTensor::Rows::tokens};
  std::vector<float> scores_;
};

}  // namespace

Executable cached_attention(const Node& node, int threads) {
  if (node.op != "Attention" || node.inputs.size() != ops::key_counts || node.outputs.size() != 3) return {};
  const auto is_plain = [](const Value& result) {
    return result && is_float(result.dtype()) && bits_of(result.dtype()) <= 32;
  };
  if (!std::ranges::all_of(node.outputs, is_plain) || AttributeReader(node.attributes).flag("is_causal")) return {};
  return std::bind_front(&CachedAttention::run, std::make_shared<CachedAttention>(node, threads));
}

}  // namespace nncv::cpu
