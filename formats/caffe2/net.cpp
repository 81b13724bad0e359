#include "formats/caffe2/net.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <cctype>

#include "formats/caffe2/net.pb.h"
#include "formats/io/wire.h"
#include "graph/base/limits.h"

namespace nncv::caffe2 {
namespace {

namespace protobuf = google::protobuf;

struct ElementType {
  int64_t number;
  std::string_view name;
  DType dtype;
};

constexpr auto element_types = std::to_array<ElementType>({
    {1, "FLOAT", DType::float32},
    {2, "INT32", DType::int32},
    {4, "STRING", DType::string},
    {5, "BOOL", DType::boolean},
    {6, "UINT8", DType::uint8},
    {7, "INT8", DType::int8},
    {8, "UINT16", DType::uint16},
    {9, "INT16", DType::int16},
    {10, "INT64", DType::int64},
    {12, "FLOAT16", DType::float16},
    {13, "DOUBLE", DType::float64},
});

const std::map<std::string, DType> listing_fills = {
    {"GivenTensorFill", DType::float32},      {"GivenTensorDoubleFill", DType::float64},
    {"GivenTensorBoolFill", DType::boolean},  {"GivenTensorInt16Fill", DType::int16},
    {"GivenTensorIntFill", DType::int32},     {"GivenTensorInt64Fill", DType::int64},
    {"GivenTensorStringFill", DType::string}, {"GivenTensorByteStringToUInt8Fill", DType::uint8},
    {"Int8GivenTensorFill", DType::uint8},    {"Int8GivenIntTensorFill", DType::int32},
};

// There is no magic number. A net begins with its name, if it has one, and then an op with its first blob or its type.
bool is_binary(std::string_view bytes) {
  protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                        static_cast<int>(std::min<size_t>(bytes.size(), INT32_MAX)));
  int size = 0;
  if (stream.ExpectTag(0x0a) && !(stream.ReadVarintSizeAsInt(&size) && stream.Skip(size))) return false;
  return stream.ExpectTag(0x12) && stream.ReadVarintSizeAsInt(&size) &&
         std::ranges::contains(std::array{0x0aU, 0x12U, 0x1aU, 0x22U}, stream.ReadTag());
}

bool is_text(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 1 << 16);
  const auto holds = [&](std::string_view words) { return head.contains(words); };
  return !head.contains('\0') && holds("type:") && std::ranges::any_of(std::array{"op {", "op{", "op: {"}, holds);
}

Bytes text_to_binary(std::string_view text, const std::string& file) {
  struct FirstError : protobuf::io::ErrorCollector {
    void RecordError(int line, int column, absl::string_view what) override {
      if (message.empty()) message = fmt::format("line {}, column {}: {}", line + 1, column + 1, std::string(what));
    }
    std::string message;
  } error;
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(limits::nesting);
  proto::Net net;
  if (!parser.ParseFromString(text, &net))
    fail(error.message.contains("too deep") ? code::too_large : code::syntax, "{}, {}", file, error.message);
  return Bytes::owning(net.SerializeAsString());
}

[[noreturn]] void damaged(const std::string& file) {
  fail(code::damaged_file, "{} is cut off or damaged, or is no Caffe2 net", file);
}

template <class Message>
Message parsed(std::string_view bytes, const std::string& file) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  expect_message_within_limits(bytes);
  damaged(file);
}

/// A message, and the occurrences of one of its fields, which are left where they lie.
template <class Message>
std::pair<Message, std::vector<std::string_view>> parsed_around(int field, std::string_view bytes,
                                                                const std::string& file) {
  const std::optional<SplitMessage> split = take_field(bytes, field);
  if (!split) {
    expect_message_within_limits(bytes);
    damaged(file);
  }
  return {parsed<Message>(split->rest, file), split->taken};
}

// An argument has no type tag, so one that holds nothing is an empty list.
Attribute::Content content_of(const proto::Argument& argument) {
  if (argument.has_f()) return double{argument.f()};
  if (argument.has_i()) return argument.i();
  if (argument.has_s()) return argument.s();
  if (argument.floats_size() > 0) return listed<double>(argument.floats());
  if (argument.strings_size() > 0) return listed<std::string>(argument.strings());
  return listed<int64_t>(argument.ints());
}

void add_argument(Op& op, const proto::Argument& argument) {
  Attribute attribute(argument.name());
  attribute.content = content_of(argument);
  const Attribute* earlier = find_attribute(op.arguments, attribute.name);
  if (earlier != nullptr && *earlier != attribute)
    fail(code::bad_attribute, "a {} op has the argument \"{}\" twice, with different values", op.type, attribute.name);
  set_attribute(op.arguments, std::move(attribute));
}

Tensor given_tensor(const Op& op, const Bytes& values, const std::string& file) {
  const AttributeReader arguments(op.arguments);
  const bool is_retyped = op.type == "GivenTensorFill" && arguments.has("dtype");
  const DType dtype = is_retyped ? element_type_numbered(arguments.integer("dtype")) : listing_fills.at(op.type);
  const Ints extents = arguments.integers("shape", {});
  const auto refuse = [extents, file, blob = op.outputs[0]] {
    fail(code::wrong_weights, "the values of \"{}\" in {} do not fill its shape {}", blob, file, extents);
  };
  const auto is_negative = [](int64_t extent) { return extent < 0; };
  if (std::ranges::any_of(extents, is_negative) || product(extents) > std::ssize(values.view)) refuse();

  const auto decode = [=] {
    const auto stored = parsed<proto::Argument>(values.view, file);
    const auto tensor = [&](const auto& list) {
      if (std::ssize(list) != product(extents)) refuse();
      return Tensor::of(dtype, extents, list);
    };
    const std::string& packed = stored.strings().empty() ? stored.s() : stored.strings(0);
    if (dtype == DType::uint8 && stored.ints().empty()) return tensor(listed<int64_t>(packed));
    if (dtype == DType::string) return tensor(listed<std::string>(stored.strings()));
    return is_float(dtype) ? tensor(listed<float>(stored.floats())) : tensor(listed<int64_t>(stored.ints()));
  };
  return product(extents) <= Value::small ? decode() : Tensor::deferred(dtype, extents, decode);
}

Net parse_binary(const Bytes& bytes, const std::string& file);

Op parse_op(const Bytes& bytes, const std::string& file) {
  const auto [stored, arguments] = parsed_around<proto::Op>(proto::Op::kArgFieldNumber, bytes.view, file);
  Op op{stored.type(), stored.name(), listed<std::string>(stored.input()), listed<std::string>(stored.output())};
  if (op.type.empty()) damaged(file);
  const bool lists_values = listing_fills.contains(op.type) && op.inputs.empty() && op.outputs.size() == 1;
  std::string_view values;
  for (const std::string_view encoded : arguments) {
    if (lists_values && encoded.starts_with("\x0a\x06values")) {
      values = encoded;
      continue;
    }
    const auto argument = parsed<proto::Argument>(encoded, file);
    if (argument.has_n())
      op.nets.emplace_back(argument.name(), parse_binary(Bytes::owning(argument.n().SerializeAsString()), file));
    else
      add_argument(op, argument);
  }
  if (lists_values) op.given = given_tensor(op, bytes.part(values), file);
  return op;
}

Net parse_binary(const Bytes& bytes, const std::string& file) {
  const auto [stored, ops] = parsed_around<proto::Net>(proto::Net::kOpFieldNumber, bytes.view, file);
  return {stored.name(), mapped(ops, [&](std::string_view op) { return parse_op(bytes.part(op), file); }),
          listed<std::string>(stored.external_input()), listed<std::string>(stored.external_output())};
}

}  // namespace

DType element_type_numbered(int64_t number) {
  const auto* found = std::ranges::find(element_types, number, &ElementType::number);
  if (found == element_types.end()) fail(code::unsupported, "the element type {} is not supported", number);
  return found->dtype;
}

DType element_type_named(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto* found = std::ranges::find(element_types, name, &ElementType::name);
  if (found == element_types.end()) fail(code::unsupported, "the element type {} is not supported", name);
  return found->dtype;
}

bool recognizes(std::string_view bytes) { return is_binary(bytes) || is_text(bytes); }

// A net with no ops shows no sign of either form, but text is no whole message.
Net parse_net(const Bytes& bytes, const std::string& file) {
  const bool is_message = is_binary(bytes.view) || take_field(bytes.view, proto::Net::kOpFieldNumber);
  return parse_binary(is_message ? bytes : text_to_binary(bytes.view, file), file);
}

}  // namespace nncv::caffe2
