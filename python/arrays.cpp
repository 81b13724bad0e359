#include "python/arrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nncv::python {
namespace {

using Family = nb::dlpack::dtype_code;
using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// The types that NumPy has itself.
constexpr auto plain_types = std::to_array<std::pair<DType, Family>>({
    {DType::float32, Family::Float},
    {DType::int64, Family::Int},
    {DType::float16, Family::Float},
    {DType::float64, Family::Float},
    {DType::int8, Family::Int},
    {DType::int16, Family::Int},
    {DType::int32, Family::Int},
    {DType::uint8, Family::UInt},
    {DType::uint16, Family::UInt},
    {DType::uint32, Family::UInt},
    {DType::uint64, Family::UInt},
    {DType::boolean, Family::Bool},
    {DType::complex64, Family::Complex},
    {DType::complex128, Family::Complex},
});

nb::dlpack::dtype dlpack_type(const std::pair<DType, Family>& row) {
  return {static_cast<uint8_t>(row.second), static_cast<uint8_t>(8 * size_of(row.first)), 1};
}

nb::object numpy() { return nb::module_::import_("numpy"); }

nb::object texts_of(const Tensor& tensor) {
  nb::list texts;
  for (const std::string& text : tensor.values<std::string>()) texts.append(text_of(text));
  return numpy().attr("array")(texts, "object").attr("reshape")(tensor.extents());
}

nb::object array_of(Tensor tensor) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::string) return texts_of(tensor);
  const auto* row = std::ranges::find(plain_types, dtype, &std::pair<DType, Family>::first);
  if (row == plain_types.end()) return array_of(tensor.cast(is_float(dtype) ? DType::float32 : DType::int8));

  tensor = tensor.transient();
  if (!tensor.is_sole_holder()) tensor = Tensor::joined({tensor}).reshaped(tensor.extents());
  const std::vector<size_t> shape = listed<size_t>(tensor.extents());
  auto* elements = tensor.mutable_data<char>();
  const nb::capsule owner(new Tensor(std::move(tensor)),
                          [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return nb::ndarray<nb::numpy>(elements, shape.size(), shape.data(), owner, nullptr, dlpack_type(*row)).cast();
}

nb::object dict_of(const Datum::Map& map) {
  const nb::object zip = nb::builtins()["zip"];
  return nb::builtins()["dict"](zip(array_of(map.keys).attr("tolist")(), array_of(map.values).attr("tolist")()));
}

template <class Item>
nb::object list_of(std::vector<Item> items) {
  nb::list list;
  for (Item& item : items) list.append(to_python(std::move(item)));
  return list;
}

}  // namespace

std::string bytes_of(nb::handle text) {
  if (!nb::isinstance<nb::str>(text) && !nb::isinstance<nb::bytes>(text))
    fail(code::bad_input, "an input must hold numbers or strings, not {}", nb::inst_name(text).c_str());
  const nb::bytes bytes(nb::isinstance<nb::str>(text) ? text.attr("encode")("utf-8", "surrogateescape") : text);
  return {bytes.c_str(), bytes.size()};
}

nb::object text_of(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

Datum Borrower::datum_of(nb::handle value, const Type& type) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::dict>(value))
    return Datum::Map{tensor_of(nb::list(value.attr("keys")())), tensor_of(nb::list(value.attr("values")()))};
  // Left to itself, NumPy would cut zeros off the ends of strings, and take bytes for ASCII.
  const auto whole = [&](nb::handle part) {
    return tensor_of(type.dtype == DType::string ? numpy().attr("asarray")(part, "object") : part);
  };
  if (type.container != Container::sequence) return whole(value);
  Datum::Sequence items;
  for (const nb::handle item : value) items.push_back(whole(item));
  return items;
}

Tensor Borrower::tensor_of(nb::handle value) {
  Array array;
  if (!nb::try_cast(value, array, false)) {
    const nb::object whole = numpy().attr("asarray")(value), dtype = whole.attr("dtype");
    if (!std::string_view("biufc").contains(nb::cast<std::string>(dtype.attr("kind")))) {
      std::vector<std::string> texts;
      for (const nb::handle text : whole.attr("flat")) texts.push_back(bytes_of(text));
      return Tensor::of(DType::string, nb::cast<Ints>(whole.attr("shape")), texts);
    }
    // Row-major, in this machine's byte order.
    nb::try_cast(whole.attr("astype")(dtype.attr("newbyteorder")("="), "C"), array, false);
  }
  const auto* row = std::ranges::find(plain_types, array.dtype(), dlpack_type);
  if (!array.is_valid() || row == plain_types.end())
    fail(code::bad_input, "an input has the type {}; give it as float32", nb::str(value.attr("dtype")).c_str());
  const std::string_view bytes(static_cast<const char*>(array.data()), array.nbytes());
  const Ints extents(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return Tensor::view(row->first, extents, bytes, borrowed_.emplace_back(std::make_shared<Array>(std::move(array))));
}

nb::object to_python(Datum datum) {
  if (datum.is<Tensor>()) {
    Tensor tensor = std::exchange(datum, {}).tensor();
    return array_of(std::move(tensor));
  }
  if (datum.is<Datum::Sequence>()) return list_of(datum.as<Datum::Sequence>());
  if (datum.is<Datum::Maps>()) return list_of(datum.as<Datum::Maps>());
  return datum ? dict_of(datum.as<Datum::Map>()) : nb::none();
}

}  // namespace nncv::python
