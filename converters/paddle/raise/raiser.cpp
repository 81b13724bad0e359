#include "converters/paddle/raise/raiser.h"

#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/raise/layouts.h"
#include "formats/paddle/write.h"

namespace nncv::paddle {
namespace {

Attribute typed(Attribute attribute, AttributeType type) {
  attribute.stored_type = std::to_underlying(type);
  return attribute;
}

// Only the bounds of slices lie beyond 32 bits, and those mean the end either way.
int64_t narrowed(int64_t number) { return std::clamp<int64_t>(number, -INT32_MAX, INT32_MAX); }

}  // namespace

using enum AttributeType;
Setting::Setting(std::string key, bool flag) : Attribute(typed({std::move(key), flag}, boolean)) {}
Setting::Setting(std::string key, int64_t number) : Attribute(typed({std::move(key), number}, int32)) {}
Setting::Setting(std::string key, double real) : Attribute(typed({std::move(key), real}, float32)) {}
Setting::Setting(std::string key, std::string text)
    : Attribute(typed({std::move(key), std::move(text)}, AttributeType::text)) {}
Setting::Setting(std::string key, Ints numbers) : Attribute(typed({std::move(key), std::move(numbers)}, int32s)) {
  content = mapped(as<Ints>(), narrowed);
}
Setting::Setting(std::string key, Reals reals) : Attribute(typed({std::move(key), std::move(reals)}, float32s)) {}
Setting::Setting(std::string key, DType dtype) : Setting(std::move(key), element_type_of(dtype).number) {}

void widen(Attribute& attribute) {
  static const std::map<AttributeType, AttributeType> wider = {{int32, int64}, {int32s, int64s}, {float32, float64}};
  attribute.stored_type = std::to_underlying(wider.at(static_cast<AttributeType>(attribute.stored_type)));
}

Setting wide(Setting setting) {
  widen(setting);
  return setting;
}

Node make_node(const std::string& op, const Fillings& inputs, const Fillings& outputs, const Settings& settings) {
  Node node{std::string(dialect), op, {}, {}, {settings.begin(), settings.end()}};
  const Layout layout = layout_of(op);
  auto input = inputs.begin();
  for (const Place& place : layout.inputs) {
    if (place.slot.empty() || input == inputs.end()) continue;
    if (const Values& values = (input++)->values; !values.empty()) add_input(node, place.slot, values);
  }
  for (const auto& [k, place] : std::views::enumerate(layout.outputs)) {
    Values values = k < std::ssize(outputs) ? outputs[k].values : Values{};
    if (!place.other.empty()) values = in_slot(node.inputs, node.input_slots, place.other);
    if (values.empty())
      values = mapped(first(node.inputs, place.is_list ? node.input_slots[0].count : 1),
                      [](const Value& like) { return Value("", {like.dtype()}); });
    add_output(node, place.slot, values);
  }
  return node;
}

// The text is exact where the float is not.
Node filling_node(const Value& result, double element) {
  const std::string spelled = std::isnan(element) ? "nan" : fmt::to_string(element);
  return make_node(
      "fill_constant", {}, {result},
      {wide({"shape", result.extents()}), {"value", element}, {"str_value", spelled}, {"dtype", result.dtype()}});
}

Value Raiser::write(const std::string& op, const Fillings& inputs, const Settings& settings, const Type& type) {
  Value result("", type.dtype == DType::undefined ? output().type() : type);
  write(make_node(op, inputs, {result}, settings));
  return result;
}

RaiserRule::RaiserRule(std::string name, const std::function<Value(Raiser&)>& first)
    : op(std::move(name)), apply([first](Raiser& op) {
        op.require(!op.has_more_outputs(), "with several outputs");
        return Values{first(op)};
      }) {}

}  // namespace nncv::paddle
