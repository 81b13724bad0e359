#include "converters/tflite/raise/stages.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "passes/decompose/on_request.h"
#include "passes/fold_constants.h"
#include "passes/fuse/matcher.h"

namespace nncv::tflite {
namespace {

bool is_half(const Value& value) {
  return value && value.type().is_tensor() && is_float(value.dtype()) && bits_of(value.dtype()) == 16;
}

// A result is rounded only where the graph itself casts it or gives it out.
Graph without_halves(const Graph& core) {
  ValueMap<Value> singles;
  return rewrite(core, [&](Lowering& op) {
    const Node& node = op.node();
    const auto widened = [&](const Value& x) {
      if (!is_half(x)) return x;
      if (x.is_weight() && !singles.contains(x))
        singles[x] = Value::weight(x.name(), Tensor::deferred(DType::float32, x.extents(), [half = *x.known()] {
                                     return half.cast(DType::float32);
                                   }));
      return singles.contains(x) ? singles.at(x) : op.cast(x, DType::float32);
    };
    if (!node.subgraphs.empty() || (node.op.ends_with("Cast") && !op.input(0).is_weight()) ||
        std::ranges::none_of(node.inputs, is_half))
      return op.copy();
    const Values results = op.emit_many(op.output_count(), node.op, mapped(op.inputs(), widened), op.unread());
    for (const auto [k, own] : std::views::enumerate(node.outputs)) {
      const Value result = is_half(own) ? op.cast(results[k], own.dtype()) : results[k];
      if (result != results[k]) singles[result] = results[k];
      op.set_output(k, result);
    }
  });
}

/// Follows quantized tensors through the ops that only move them, and puts signed bytes in the place of unsigned ones.
class SignedPairs {
 public:
  bool operator()(Lowering& op, const Matcher& graph) {
    const Node& node = op.node();
    if (node.op == "QuantizeLinear") return quantize(op);
    if (node.op == "DequantizeLinear")
      return is_layer_weight(node, graph) ? fold_weights(op, Growth::allowed) : dequantize(op);
    return (node.op == "MaxPool" || has_trait(node, Trait::moves_data)) && node.outputs.size() == 1 && move(op);
  }

 private:
  struct Coding {
    double scale, zero;
    bool operator==(const Coding&) const = default;
    [[nodiscard]] Values operands(const Value& x) const {
      return {x, scalar(DType::float32, scale), scalar(DType::int8, zero)};
    }
  };
  struct Twin {
    Value levels;
    Coding coding;
  };

  static bool is_layer_weight(const Node& coding, const Matcher& graph) {
    const auto weighs_with_it = [&](const Node* reader) {
      return reader != nullptr && has_trait(*reader, Trait::weighs) && reader->inputs[0] != coding.outputs[0];
    };
    return coding.inputs[0].is_weight() && std::ranges::all_of(graph.uses().readers(coding.outputs[0]), weighs_with_it);
  }

  static std::optional<Coding> signed_coding(const Lowering& op, DType dtype) {
    const auto scale = number_in(op.input(1)), zero = op.optional_input(2) ? number_in(op.input(2)) : 0;
    if (!scale || !zero || op.input(1).dtype() != DType::float32 || (dtype != DType::int8 && dtype != DType::uint8))
      return std::nullopt;
    return Coding{*scale, *zero + INT8_MIN - lowest_of(dtype)};
  }

  // The bytes in their own type are computed too, and dropped unless something else reads them.
  bool give(Lowering& op, const Value& x, const Coding& coding) {
    const Value levels = op.emit("QuantizeLinear", coding.operands(x));
    const bool is_signed = op.node().outputs[0].dtype() == DType::int8;
    const Value own =
        is_signed ? levels : op.cast(op.sub(op.cast(levels, DType::int32), double{INT8_MIN}), DType::uint8);
    twins_.insert_or_assign(own, Twin{levels, coding});
    op.set_output(0, own);
    return true;
  }

  bool quantize(Lowering& op) {
    const auto coding = signed_coding(op, op.node().outputs[0].dtype());
    if (!coding || op.input(0).dtype() != DType::float32) return false;
    op.ignore({"axis", "block_size", "output_dtype", "precision", "saturate"});
    return give(op, op.input(0), *coding);
  }

  bool dequantize(Lowering& op) {
    const auto coding = signed_coding(op, op.input(0).dtype());
    if (!coding || !twins_.contains(op.input(0))) return false;
    op.become("DequantizeLinear", coding->operands(twins_.at(op.input(0)).levels));
    return true;
  }

  bool move(Lowering& op) {
    Values inputs = op.inputs();
    if (!twins_.contains(inputs[0])) return false;
    const Coding coding = twins_.at(inputs[0]).coding;
    const DType dtype = inputs[0].dtype();
    const auto is_foreign = [&](const Value& x) {
      return x && x.dtype() == dtype && (!twins_.contains(x) || twins_.at(x).coding != coding);
    };
    if (std::ranges::any_of(inputs, is_foreign)) return false;
    for (Value& x : inputs)
      if (twins_.contains(x)) x = op.emit("DequantizeLinear", coding.operands(twins_.at(x).levels));
    return give(op, op.emit(op.node().op, inputs, op.unread()), coding);
  }

  ValueMap<Twin> twins_;
};

}  // namespace

WeightStorage weight_storage_of(const Graph& core) {
  WeightStorage storage;
  for (const Value& weight : weights_of(core)) {
    storage.has_halves |= weight.dtype() == DType::float16;
    storage.has_bytes |= is_integer(weight.dtype()) && bits_of(weight.dtype()) <= 8;
  }
  return storage;
}

Graph with_float_layers(const Graph& core) {
  const Graph plain =
      rewrite_matching(without_halves(core), [](Lowering& op, const Matcher&) { return decompose::integer_layer(op); });
  return rewrite_matching(plain, SignedPairs());
}

}  // namespace nncv::tflite
