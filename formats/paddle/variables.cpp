#include "formats/paddle/variables.h"

#include "formats/io/named_files.h"
#include "formats/paddle/program.pb.h"

namespace nncv::paddle {
namespace {

namespace fs = std::filesystem;
using Parameters = std::map<std::string, Type>;

// Some writers store a number as a list of one, and an RNN's random state, declared as bytes, as no floats at all.
// PaddleSlim stores quantized weights as int8, but leaves their variables floats, and stores their scales as a row.
bool fits(const Type& declared, const Tensor& stored) {
  if (declared.dtype == DType::uint8 && stored.count() == 0) return true;
  const bool has_type = declared.dtype == stored.dtype() || (is_float(declared.dtype) && stored.dtype() == DType::int8);
  if (!declared.shape) return has_type;
  const Dim count = product(*declared.shape);

  const auto may_be = [](const Dim& dim, int64_t extent) { return !dim.is_constant() || dim == extent; };
  const bool is_row = declared.shape->size() == 1 && to_shape(stored.extents()) == Shape{1, count};
  return has_type && (std::ranges::equal(*declared.shape, stored.extents(), may_be) || is_row ||
                      (count == 1 && stored.count() == 1));
}

/// Tensors that lie back to back. They have no names, so only their types can show that they are the wrong ones.
class WeightsFile {
 public:
  WeightsFile(std::string name, Bytes bytes) : name_(std::move(name)), rest_(std::move(bytes)) {
    if (rest_.view.starts_with('\x80'))
      fail(code::wrong_weights, "{} is a Python pickle of training state; export the model with paddle.jit.save",
           name_);
  }

  Tensor next(const std::string& variable, const std::optional<Type>& declared) {
    variable_ = variable;
    const proto::TensorDescription description = header();
    const DType dtype = element_type_numbered(description.element_type());
    if (dtype == DType::undefined) foreign();
    const Ints extents(description.dims().begin(), description.dims().end());
    const Tensor outline = Tensor::deferred(dtype, extents, {});
    if (declared && !fits(*declared, outline))
      fail(code::wrong_weights, "{} holds {} where \"{}\" is {}; these may be another model's weights", name_,
           type_of(outline), variable, *declared);
    return Tensor::view(dtype, extents, take(outline.byte_count()), rest_.owner);
  }

  void expect_end() const {
    if (rest_.view.empty()) return;
    fail(code::wrong_weights, "{} is too long: {} bytes follow the last weight; these may be another model's weights",
         name_, rest_.view.size());
  }

 private:
  proto::TensorDescription header() {
    if (number<uint32_t>() != 0) foreign();
    for (auto levels = number<uint64_t>(); levels > 0; --levels) take(number<uint64_t>());
    if (number<uint32_t>() != 0) foreign();
    proto::TensorDescription description;
    if (!description.ParsePartialFromString(take(number<uint32_t>())) || !description.IsInitialized()) foreign();
    return description;
  }

  std::string_view take(uint64_t size) {
    if (size > rest_.view.size())
      fail(code::wrong_weights, "{} is too short to hold \"{}\": it is cut off, or is another model's", name_,
           variable_);
    const std::string_view taken = rest_.view.substr(0, size);
    rest_.view.remove_prefix(size);
    return taken;
  }

  template <class T>
  T number() {
    T value;
    std::ranges::copy(take(sizeof value), reinterpret_cast<char*>(&value));
    return value;
  }

  [[noreturn]] void foreign() const {
    fail(code::wrong_weights, "{} holds no Paddle tensor where \"{}\" should be", name_, variable_);
  }

  std::string name_, variable_;
  Bytes rest_;
};

// A combined file is sorted by name, as the map is.
Values read_combined(const Parameters& parameters, const Path& path) {
  WeightsFile file(path.filename(), map_file(path));
  Values weights;
  for (const auto& [name, type] : parameters) weights.push_back(Value::weight(name, file.next(name, type)));
  file.expect_end();
  return weights;
}

Values read_separate(const Parameters& parameters, const NamedFiles& files, const Path& combined) {
  Values weights;
  Texts missing;
  for (const auto& [name, type] : parameters) {
    if (const auto path = files.find(name))
      weights.push_back(read_combined({{name, type}}, *path).front());
    else
      missing.push_back(name);
  }
  if (weights.empty())
    fail(code::missing_weights, "the weights are missing: there is no {}, nor a file for each; name them with --params",
         combined.string());
  if (!missing.empty())
    fail(code::missing_weights, "the files of {} of the {} weights are missing, such as \"{}\"", missing.size(),
         parameters.size(), missing[0]);
  return weights;
}

Values read_weights(const Parameters& parameters, const Path& program, const Path& given) {
  if (!given.empty() && !fs::is_directory(given)) return read_combined(parameters, given);
  const Path folder = given.empty() ? program.parent_path() : given;
  const Path own = program.filename().replace_extension(".pdiparams"), fluid = "__params__";
  for (const Path& name : {own, fluid, Path("params")})
    if (fs::is_regular_file(folder / name)) return read_combined(parameters, folder / name);
  return read_separate(parameters, given.empty() ? NamedFiles::beside(program) : NamedFiles::in(given, program),
                       program.has_extension() ? own : fluid);
}

}  // namespace

std::span<const ElementType> element_types() {
  using enum DType;
  static constexpr auto table = std::to_array<ElementType>({
      {boolean, 0, "bool"},
      {int16, 1, "i16"},
      {int32, 2, "i32"},
      {int64, 3, "i64"},
      {float16, 4, "f16"},
      {float32, 5, "f32"},
      {float64, 6, "f64"},
      {uint8, 20, "ui8"},
      {int8, 21, "i8"},
      {bfloat16, 22, "bf16"},
      {complex64, 23, "c64"},
      {complex128, 24, "c128"},
      {float8e4m3fn, 32, "f8e4m3fn"},
      {float8e5m2, 33, "f8e5m2"},
      {uint16, 36, "ui16"},
      {uint32, 37, "ui32"},
      {uint64, 38, "ui64"},
  });
  return table;
}

DType element_type_numbered(int64_t number) {
  const auto found = std::ranges::find(element_types(), number, &ElementType::number);
  return found == element_types().end() ? DType::undefined : found->dtype;
}

Shape declared_shape(const Ints& dims) {
  return mapped(dims, [](int64_t size) { return size < 0 ? Dim::unknown() : Dim(size); });
}

void name_free_axes(const Values& inputs) {
  SymbolNames symbols;
  for (const Value& input : inputs) {
    Shape shape = input.type().shape.value_or(Shape{});
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      if (!shape[axis].is_constant())
        shape[axis] = symbols.unnamed(input.name(), axis, axis == 0 && input == inputs[0]);
    if (input.has_shape()) input.set_type(input.type().with_shape(shape));
  }
}

std::optional<Tensor> read_only_tensor(const Bytes& bytes) try {
  WeightsFile file("", bytes);
  Tensor tensor = file.next("", std::nullopt);
  file.expect_end();
  return tensor;
} catch (const Error&) {
  return std::nullopt;
}

std::map<std::string, Value> load_weights(Model& model, const Parameters& parameters, const Path& program,
                                          const ReadOptions& options) {
  if (parameters.empty() && !options.params.empty())
    fail(code::wrong_weights, "the program has no weights, so {} would go unused", options.params.string());
  if (parameters.empty()) return {};
  try {
    model.graph.weights = read_weights(parameters, program, options.params);
  } catch (const Error& error) {
    if (error.diagnostics.front().code != code::missing_weights) throw;
    model.diagnostics = concat(model.diagnostics, error.diagnostics);
    model.unfilled = mapped(parameters, [](const auto& entry) { return Value(entry.first, entry.second); });
  }
  std::map<std::string, Value> by_name;
  for (const Value& value : concat(model.graph.weights, model.unfilled)) by_name[value.name()] = value;
  return by_name;
}

}  // namespace nncv::paddle
