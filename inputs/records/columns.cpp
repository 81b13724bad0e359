#include "inputs/records/columns.h"

#include <utility>

#include "converters/interface.h"
#include "formats/io/words.h"
#include "graph/base/numbers.h"
#include "inputs/arrangement.h"

namespace nncv {
namespace {

constexpr int64_t whole = -1;

// `whole` for "x" and "x:label", and 3 for "x__3" and "x__3:label".
std::optional<int64_t> element_in(std::string_view column, std::string_view tensor) {
  if (tensor.empty() || !column.starts_with(tensor)) return std::nullopt;
  std::string_view rest = column.substr(tensor.size());
  rest = rest.substr(0, rest.find(':'));
  if (rest.empty()) return whole;
  return rest.starts_with("__") ? parse_number<uint32_t>(rest.substr(2)) : std::nullopt;
}

// In the order of the elements.
Ints columns_spelled(const Texts& names, const std::string& tensor) {
  const bool has_own = std::ranges::contains(names, tensor);
  std::map<int64_t, int64_t> columns;
  for (int64_t k = 0; k < std::ssize(names); ++k) {
    const auto element = has_own && names[k] != tensor ? std::nullopt : element_in(names[k], tensor);
    if (element && (!columns.try_emplace(*element, k).second || (columns.contains(whole) && columns.size() > 1)))
      fail(code::bad_record,
           "column {}, \"{}\", gives values of \"{}\" that an earlier column gives; pick with --columns", k + 1,
           names[k], tensor);
  }
  for (int64_t element = 0; element < std::ssize(columns) && !columns.contains(whole); ++element)
    if (!columns.contains(element)) fail(code::bad_record, "the column \"{}__{}\" is missing", tensor, element);
  return mapped(columns, [](const auto& entry) { return entry.second; });
}

Ints columns_named(const Texts& names, const Texts& spellings) {
  for (const std::string& spelling : spellings)
    if (Ints columns = columns_spelled(names, spelling); !columns.empty()) return columns;
  const Texts lower_names = mapped(names, lower_case);
  for (const std::string& spelling : spellings)
    if (Ints columns = columns_spelled(lower_names, lower_case(spelling)); !columns.empty()) return columns;
  return {};
}

std::string described(const Texts& names) {
  constexpr int64_t most_listed = 16;
  if (std::ranges::all_of(names, &std::string::empty)) return fmt::format("{} with no names", names.size());
  return fmt::format("{}{}", first(names, most_listed), std::ssize(names) > most_listed ? " and more" : "");
}

// "3", "2-8" or "2-".
Ints columns_numbered(const std::string& range, int64_t count) {
  const size_t dash = range.find('-');
  const auto from = parse_number<int64_t>(range.substr(0, dash));
  const auto to = range.ends_with('-') ? count : parse_number<int64_t>(range.substr(dash + 1));
  return from && to && *from >= 1 && *to <= count ? iota(*from - 1, *to) : Ints{};
}

Ints columns_called(const Texts& names, const std::string& entry) {
  Ints columns = columns_named(names, {entry});
  if (columns.empty()) columns = columns_numbered(entry, std::ssize(names));
  if (columns.empty()) fail(code::usage, "there is no column \"{}\"; the columns are {}", entry, described(names));
  return columns;
}

/// The columns that may feed an input, under the names that they go by for that.
struct Choice {
  Ints columns;
  Texts names;
};

Choice choice_from(const Destination& destination, const Texts& names, const std::string& list) {
  Choice choice;
  std::map<std::string, int64_t> elements_given;
  for (const std::string& entry : comma_separated(list)) {
    const size_t mark = std::ranges::contains(names, entry) ? std::string::npos : entry.find('=');
    const std::string input = mark == std::string::npos ? "" : entry.substr(0, mark);
    if (!input.empty()) position_of(destination.model, destination.values, input, "input");
    for (const int64_t column : columns_called(names, entry.substr(mark + 1))) {
      choice.columns.push_back(column);
      choice.names.push_back(input.empty() ? names[column] : fmt::format("{}__{}", input, elements_given[input]++));
    }
  }
  return choice;
}

std::optional<int64_t> sample_size(const Destination& destination, const Value& value) {
  if (!value.has_shape()) return std::nullopt;
  const Dim size = product(sample_shape(destination.values, value));
  return size.is_constant() ? std::optional(size.value()) : std::nullopt;
}

// A model that was converted has lost the name that its data set uses, and another model's output never had it.
std::optional<Ints> only_array_of_size(const Texts& names, std::optional<int64_t> size) {
  std::vector<Ints> arrays;
  for (const std::string& name : names)
    if (const size_t mark = name.rfind("__0"); mark != std::string::npos && element_in(name, name.substr(0, mark)) == 0)
      if (Ints columns = columns_spelled(names, name.substr(0, mark)); std::ssize(columns) == size)
        arrays.push_back(std::move(columns));
  return arrays.size() == 1 ? std::optional(arrays[0]) : std::nullopt;
}

// pandas writes its index under no name, and calls that "Unnamed: 0" once it has read it back.
bool is_index(const Texts& names, int64_t column) {
  const auto first_named = std::ranges::find_if_not(names, &std::string::empty);
  return (first_named != names.end() && column < first_named - names.begin()) ||
         names[column].starts_with("Unnamed: 0");
}

// A Caffe2 net calls what it makes of a field "scope/field".
bool confirm_order(const Texts& names, const Values& inputs) {
  const auto is_made_of = [](const std::string& name, const Value& input) {
    return name.ends_with("/" + input.name());
  };
  return std::ranges::all_of(names, &std::string::empty) || std::ranges::equal(names, inputs, is_made_of);
}

std::vector<Ints> in_order(const Destination& destination, const Choice& choice) {
  const Values inputs = picked(destination.values, destination.fed);
  if (inputs.size() == 1) {
    const auto array = only_array_of_size(choice.names, sample_size(destination, inputs[0]));
    return {array ? picked(choice.columns, *array) : choice.columns};
  }
  if (choice.columns.size() == inputs.size())
    return mapped(choice.columns, [](int64_t column) { return Ints{column}; });

  const auto sizes = mapped(inputs, [&](const Value& input) { return sample_size(destination, input).value_or(0); });
  if (std::ranges::contains(sizes, 0) ||
      std::ranges::fold_left(sizes, int64_t{0}, std::plus{}) != std::ssize(choice.columns))
    fail(
        code::bad_record,
        "the columns, {}, neither name the inputs {} nor fit them in order; match them with --columns INPUT=COLUMN,...",
        described(choice.names), mapped(inputs, &Value::name));
  Ints rest = choice.columns;
  return mapped(sizes, [&](int64_t size) { return first(std::exchange(rest, drop(rest, size)), size); });
}

}  // namespace

Texts names_of(const Model& model, const Value& value) {
  Texts names = {value.name()};
  for (const auto& [alias, name] : model.aliases)
    if (name == value.name()) names.push_back(alias);
  return names;
}

bool belongs_to(const std::string& column, const std::string& tensor) {
  return element_in(lower_case(column), lower_case(tensor)).has_value();
}

Ints listed_columns(const Texts& names, const std::string& list) {
  Ints columns;
  for (const std::string& entry : comma_separated(list)) columns = concat(columns, columns_called(names, entry));
  return columns;
}

std::vector<Ints> feeding_columns(const Destination& destination, const Texts& names, const std::string& list,
                                  const Ints& kept) {
  const Values inputs = picked(destination.values, destination.fed);
  const Choice choice =
      list.empty() ? Choice{iota(0, std::ssize(names)), names} : choice_from(destination, names, list);
  if (!list.empty() && inputs.size() == 1) return {choice.columns};

  std::vector<Ints> by_name = mapped(inputs, [&](const Value& input) {
    return picked(choice.columns, columns_named(choice.names, names_of(destination.model, input)));
  });
  if (std::ranges::all_of(by_name, &Ints::empty)) {
    Ints others = choice.columns;
    std::erase_if(others, [&](int64_t column) {
      return list.empty() && (std::ranges::contains(kept, column) || is_index(names, column));
    });
    if (list.empty() && inputs.size() > 1 && !confirm_order(picked(names, others), inputs))
      fail(
          code::bad_record,
          "the columns, {}, name none of {}, and may stand in another order; match them with --columns NAME=COLUMN,...",
          described(picked(names, others)), mapped(inputs, &Value::name));
    return in_order(destination, {others, picked(names, others)});
  }
  for (size_t k = 0; k < inputs.size(); ++k)
    if (by_name[k].empty() || (list.empty() && std::ranges::count(by_name, by_name[k]) > 1))
      fail(code::bad_record,
           "no column is called \"{0}\"; the columns are {1}. Name one with --columns {0}=COLUMN, or give all records "
           "the same value with -i {0}=VALUE",
           inputs[k].name(), described(choice.names));
  return by_name;
}

}  // namespace nncv
