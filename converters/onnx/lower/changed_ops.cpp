#include "converters/onnx/lower/families.h"

namespace nncv::onnx {
namespace {

// Before opset 7, the second operand is lined up with an axis of the first.
void binary(Lowering& op) {
  Values inputs = op.inputs();
  if (op.version() < 7) {
    op.ignore({"broadcast"});
    if (op.has("axis")) {
      const int64_t rank = op.input(1).rank();
      inputs[1] = op.unsqueeze(inputs[1], iota(rank, op.input(0).rank() - op.axis("axis", inputs[0])));
    }
  }
  op.become(op.node().op, inputs);
}

void gemm(Lowering& op) {
  if (op.version() < 7) op.ignore({"broadcast"});
  op.become("Gemm", op.inputs());
}

// Before opset 7, a list of slopes has one for each channel.
void prelu(Lowering& op) {
  const Value x = op.input(0), slope = op.input(1);
  const bool per_channel = op.version() < 7 && slope.rank() == 1;
  op.become("PRelu", {x, per_channel ? op.unsqueeze(slope, iota(1, x.rank() - 1)) : slope});
}

// Before opset 13, these work on all the axes from `axis` on as if they were one.
void softmax(Lowering& op) {
  const Value x = op.input(0);
  if (op.version() >= 13) return op.become(op.node().op, {x});
  const int64_t axis = x.has_shape() ? op.axis("axis", x, std::min<int64_t>(1, x.rank() - 1)) : op.integer("axis", 1);
  if (axis == -1 || (x.has_shape() && product(drop(x.shape(), axis + 1)) == 1))
    return op.become(op.node().op, {x}, {{"axis", axis}});
  const Value y = op.emit(op.node().op, {op.emit("Flatten", {x}, {{"axis", axis}})}, {{"axis", 1}});
  op.set_output(0, x.has_shape() ? op.reshape(y, x.shape()) : op.emit("Reshape", {y, op.emit("Shape", {x})}));
}

// Without `spatial`, each element of a sample has statistics of its own.
void batch_normalization(Lowering& op) {
  if (op.version() >= 14) return op.become("BatchNormalization", op.inputs());
  op.ignore({"is_test", "momentum"});
  if (op.output_count() > 1) fail(code::unsupported, "training mode is not supported before opset 14");
  const Value x = op.input(0);
  if (op.flag("spatial", true) || op.input(1).rank() == 1) return op.become("BatchNormalization", op.inputs());

  const Values lists =
      mapped(drop(op.inputs(), 1), [&](const Value& table) { return op.reshape(table, {product(table.shape())}); });
  const Value y =
      op.emit("BatchNormalization", concat({op.flatten(x, 1)}, lists), {{"epsilon", op.real("epsilon", 1e-5F)}});
  op.set_output(0, op.reshape(y, x.shape()));
}

// Before opset 21, the scale and the bias have a value for each group.
void group_normalization(Lowering& op) {
  Values inputs = op.inputs();
  if (op.version() < 21) {
    const Dim channels = op.input(0).dim(1), groups = op.integer("num_groups");
    for (const int64_t k : {1, 2})
      inputs[k] =
          op.reshape(op.expand(op.unsqueeze(op.input(k), {1}), {groups, floor_div(channels, groups)}), {channels});
  }
  op.become("GroupNormalization", inputs, op.has("num_groups") ? Attributes{op.at("num_groups")} : Attributes{});
}

void pad(Lowering& op) {
  if (!op.has("paddings")) return op.become("Pad", modern_inputs(op));
  op.become("Pad", {op.input(0), constant(op.integers("paddings")), scalar(op.input(0).dtype(), op.real("value", 0))});
}

void tile(Lowering& op) {
  if (op.version() >= 6) return op.become("Tile", op.inputs());
  const Tensor *count = op.input(1).known(), *axis = op.input(2).known();
  if (count == nullptr || axis == nullptr)
    fail(code::unsupported, "before opset 6, the count and the axis must be constant");
  const int64_t rank = op.input(0).rank();
  op.become("Tile",
            {op.input(0), constant(replaced(Ints(rank, 1), normalize_axis(axis->integer(), rank), count->integer()))});
}

// Before opset 6, the type is a name in ONNX's spelling.
void cast(Lowering& op) {
  if (op.version() >= 6) return op.become("Cast", op.inputs());
  std::string name = op.text("to");
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  if (name == "float" || name == "double") name = name == "float" ? "float32" : "float64";
  op.become("Cast", op.inputs(), {{"to", dtype_named(name).value_or(DType::undefined)}});
}

// Upsample, and Resize at opset 10: nearest neighbours round down when enlarging and up when shrinking.
void upsample(Lowering& op) {
  const Value x = op.input(0);
  const Value scales =
      op.has("width_scale")
          ? constant(Tensor::of<double>(DType::float32, {4}, {1, 1, op.real("height_scale"), op.real("width_scale")}))
          : concat(modern_inputs(op), {Value()})[1];
  const std::string mode = op.text("mode", "nearest") == "nearest" ? "nearest" : "linear";
  const auto resized = [&](const Value& from, const Value& by, const char* rounding) {
    return op.emit("Resize", {from, {}, by},
                   {{"mode", mode}, {"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", rounding}});
  };
  const bool only_enlarges =
      op.node().op == "Upsample" || (scales.known() != nullptr && std::ranges::min(scales.known()->reals()) >= 1);
  if (mode == "linear" || only_enlarges) return op.set_output(0, resized(x, scales, "floor"));
  op.set_output(0, resized(resized(x, op.binary("Min", scales, 1.0), "ceil"), op.binary("Max", scales, 1.0), "floor"));
}

// Opsets 11 and 12 have no way to leave an input out but to make it empty, and exporters kept the habit.
void resize(Lowering& op) {
  if (op.version() < 11) return upsample(op);
  Values inputs = op.inputs();
  for (size_t k = 1; k < inputs.size(); ++k)
    if (inputs[k] && inputs[k].has_shape() && product(inputs[k].shape()) == 0) inputs[k] = {};
  op.become("Resize", inputs);
}

// At opset 8, each sample of a batch is scanned by itself.
void scan(Lowering& op) {
  if (op.version() >= 9) return op.become("Scan", op.inputs());
  if (op.optional_input(0)) fail(code::unsupported, "sequence lengths are not supported at opset 8");
  const int64_t scanned = op.integer("num_scan_inputs");
  const Attributes inner = {
      {"num_scan_inputs", scanned},
      {"scan_input_directions", op.integers("directions", Ints(std::max<int64_t>(scanned, 0), 0))}};
  const Body each_sample = op.body("body", [&](Emitter& sample, const Values& inputs) {
    return sample.emit_many(op.output_count(), "Scan", inputs, inner, {op.body("body", op.node().subgraph("body"))});
  });
  const Values inputs = drop(op.inputs(), 1);
  op.set_outputs(op.emit_many(op.output_count(), "Scan", inputs, {{"num_scan_inputs", inputs.size()}}, {each_sample}));
}

// Before opset 7, an attribute says whether the first output is wanted.
void recurrent(Lowering& op) {
  if (op.version() < 7) op.ignore({"output_sequence"});
  op.become(op.node().op, op.inputs());
}

// Before opset 20, the modes are named for two axes.
void grid_sample(Lowering& op) {
  std::string mode = op.text("mode", "linear");
  if (mode.starts_with("bi")) mode.erase(0, 2);
  op.become("GridSample", op.inputs(), {{"mode", mode}});
}

// Before opset 16, coordinates are not shifted by half a pixel.
void roi_align(Lowering& op) {
  const std::string name = "coordinate_transformation_mode";
  op.become("RoiAlign", op.inputs(), {{name, op.text(name, op.version() < 16 ? "output_half_pixel" : "half_pixel")}});
}

// Before opset 20, the default axis is 1.
void fourier(Lowering& op) {
  Values inputs = modern_inputs(op);
  if (op.version() < 20 && !op.has("axis")) inputs = {op.input(0), op.optional_input(1), scalar(DType::int64, 1)};
  op.become("DFT", inputs);
}

// PyTorch leaves out the axis for the parts of a complex number, and ONNX Runtime takes that.
void short_time_fourier(Lowering& op) {
  Values inputs = op.inputs();
  if (op.input(0).has_shape() && op.input(0).rank() == 2) inputs[0] = op.unsqueeze(inputs[0], {2});
  op.become("STFT", inputs);
}

}  // namespace

Rules changed_ops() {
  Rules rules = {
      {"BatchNormalization", batch_normalization},
      {"Cast", cast},
      {"Concat",
       [](Lowering& op) {
         op.become("Concat", op.inputs(), {{"axis", op.version() < 4 ? op.integer("axis", 1) : op.integer("axis")}});
       }},
      {"Gemm", gemm},
      {"GroupNormalization", group_normalization},
      {"PRelu", prelu},
      {"Pad", pad},
      {"Resize", resize},
      {"Scan", scan},
      {"Tile", tile},
      {"Upsample", upsample},
      {"DFT", fourier},
      {"STFT", short_time_fourier},
      {"GridSample", grid_sample},
      {"RoiAlign", roi_align},
  };
  for (const auto* name : {"RNN", "GRU", "LSTM"}) rules.emplace_back(name, recurrent);
  for (const auto* name : {"Softmax", "LogSoftmax", "Hardmax"}) rules.emplace_back(name, softmax);
  for (const auto* name : {"Add", "Sub", "Mul", "Div", "Pow", "Equal", "Greater", "Less", "And", "Or", "Xor"})
    rules.emplace_back(name, binary);
  return rules;
}

}  // namespace nncv::onnx
