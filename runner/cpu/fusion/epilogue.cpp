#include "runner/cpu/fusion/epilogue.h"

#include "passes/channels.h"

namespace nncv::cpu {

std::optional<Matrices> Matrices::of(const View& view, const Grid& grid) {
  const View turned = view.transposed(grid.axes);
  const Ints items = first(turned.extents, grid.item_axes);
  const int64_t columns = product(last(turned.extents, grid.column_axes));
  const auto flat = turned.reshaped(concat(items, {view.count() / product(items) / columns, columns}));
  if (!flat) return std::nullopt;
  return Matrices{view, flat->offsets(iota(0, grid.item_axes)), flat->strides[grid.item_axes],
                  columns == 1 ? 1 : flat->strides.back()};
}

void Target::finish(int64_t rows, int64_t columns) const {
  if (epilogue == nullptr || epilogue->instructions_.empty()) return;
  std::array<vector::Matrix, Formula::most_operands> operands{vector::Matrix{sink.y, sink.stride}};
  size_t count = 1;
  for (const Matrices& operand : epilogue->operands_) operands[count++] = operand[item].at(row, column);
  vector::execute(epilogue->instructions_, std::span(operands).first(count), operands[0], rows, columns);
}

Epilogue::Epilogue(Compiler& compiler, Value sums, Grid grid, Ability ability, const Value& bias)
    : result_(std::move(sums)), grid_(std::move(grid)) {
  if (ability >= Ability::sink) {
    if (bias && bias.known() == nullptr)
      bias_ = compiler.dense(bias);
    else
      absorb_column_maps(compiler, ability, bias);
    absorb_addend(compiler);
    absorb_bounds(compiler);
  }
  const Chain chain =
      Chain::after(compiler, result_, [&](const View& view) { return Matrices::of(view, grid_).has_value(); });
  result_ = chain.result;
  instructions_ = chain.instructions;
  operands_ = mapped(chain.operands, [&](const View& view) { return *Matrices::of(view, grid_); });
}

// Sums and products with a weight for each column, such as a batch normalization's, cost nothing at run time.
void Epilogue::absorb_column_maps(Compiler& compiler, Ability ability, const Value& bias) {
  const int64_t axis = grid_.axes.back(), columns = result_.dim(axis).value();
  Reals scales, shifts = bias ? bias.known()->reals() : Reals();
  while (const Node* next = compiler.only_reader(result_)) {
    const bool shifts_it = next->op == "Add" || (next->op == "Sub" && next->inputs[0] == result_);
    const bool scales_it = next->op == "Mul" && ability == Ability::scaled_weights;
    const auto values = shifts_it || scales_it ? along_axis(other_input(*next, result_), result_, axis) : std::nullopt;
    // An infinite scale would turn each product into infinity or NaN, not just their sum.
    if (!values || !std::ranges::all_of(*values, [](double value) { return std::isfinite(value); })) break;
    shifts.resize(columns);
    if (scales_it) {
      scales.resize(columns, 1);
      for (Reals* scaled : {&scales, &shifts})
        std::ranges::transform(*scaled, *values, scaled->begin(), std::multiplies{});
    } else {
      for (int64_t k = 0; k < columns; ++k) shifts[k] += next->op == "Add" ? (*values)[k] : -(*values)[k];
    }
    absorb(compiler, *next);
  }
  scales_ = listed<float>(scales);
  if (!shifts.empty()) bias_ = compiler.program().hold(Tensor::of(DType::float32, {columns}, shifts));
}

void Epilogue::absorb_addend(Compiler& compiler) {
  const Node* sum = compiler.only_reader(result_, "Add");
  if (sum == nullptr || sum->outputs[0].type() != result_.type()) return;
  const Value& addend = other_input(*sum, result_);
  if (compiler.is_ready(addend)) addend_ = in_rows(compiler.view(addend).broadcast(result_.extents()));
  if (addend_) absorb(compiler, *sum);
}

void Epilogue::absorb_bounds(Compiler& compiler) {
  if (const Node* relu = compiler.only_reader(result_, "Relu")) {
    bounds_.low = 0;
    return absorb(compiler, *relu);
  }
  const Node* clip = compiler.only_reader(result_, "Clip");
  const auto is_number = [](const Value& bound) {
    return bound.known() != nullptr && !std::isnan(bound.known()->real());
  };
  if (clip == nullptr || clip->inputs[0] != result_ || !std::ranges::all_of(drop(clip->reads(), 1), is_number)) return;
  if (clip->input(1)) bounds_.low = static_cast<float>(clip->inputs[1].known()->real());
  if (clip->input(2)) bounds_.high = static_cast<float>(clip->inputs[2].known()->real());
  absorb(compiler, *clip);
}

void Epilogue::absorb(Compiler& compiler, const Node& node) {
  compiler.absorb(node);
  result_ = node.outputs[0];
}

std::optional<Matrices> Epilogue::in_rows(const View& view) const {
  std::optional<Matrices> matrices = Matrices::of(view, grid_);
  if (matrices && matrices->column_stride != 1) matrices.reset();
  return matrices;
}

void Epilogue::allocate(Compiler& compiler, const Ints& order) {
  const auto can_write = [&](const View& view) { return in_rows(view).has_value(); };
  const View wished{Layout::dense(result_.extents(), order)};
  y_ = in_rows(compiler.output(result_, can_write(wished) ? order : grid_.axes, can_write));
}

Views Epilogue::operands() const {
  Views views = mapped(operands_, &Matrices::view);
  if (bias_) views.push_back(*bias_);
  if (addend_) views.push_back(addend_->view);

  return views;
}

Target Epilogue::target_in(const vector::Matrix& y, int64_t item, int64_t row) const {
  vector::Sink sink = bounds_;
  sink.y = y.data;
  sink.stride = y.row_stride;
  if (bias_) sink.bias = bias_->data();
  if (addend_) {
    sink.addend = (*addend_)[item].at(row, 0).data;
    sink.addend_stride = addend_->row_stride;
  }
  return {sink, this, item, row};
}

}  // namespace nncv::cpu
