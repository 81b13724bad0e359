#include "formats/tflite/operators.h"

#include <flatbuffers/flexbuffers.h>

#include <cstring>

#include "formats/io/words.h"

namespace nncv::tflite {
namespace {

constexpr std::string_view builtins_by_number =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX "
    "SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
    "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE "
    "BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL "
    "LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT "
    "RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT "
    "UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR "
    "LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK "
    "ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 "
    "NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL "
    "PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
    "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE "
    "READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL "
    "GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE "
    "STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE "
    "STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE "
    "STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
    "STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT "
    "STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL "
    "STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE "
    "STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT "
    "STABLEHLO_CASE";
constexpr int64_t custom_number = 32;

const Texts& builtin_names() {
  static const Texts names = words_of(builtins_by_number);
  return names;
}

/// A field is an int32 unless its name ends in :b for a byte, :f for a float, :I or :F for a list, :s for a text, or
/// names the texts of a byte. A + marks a default of 1, and a - a field that changes no result.
struct OptionsRow {
  std::string_view ops;
  /// The tag in the union.
  uint8_t kind;
  std::string_view fields;
};

constexpr auto options_rows = std::to_array<OptionsRow>({
    {"ADD", 11, "activation:activation -"},
    {"ARG_MAX", 40, "output_type:b"},
    {"ARG_MIN", 57, "output_type:b"},
    {"AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D", 5,
     "padding:padding stride_w stride_h filter_w filter_h activation:activation"},
    {"BATCH_MATMUL", 101, "adj_x:b adj_y:b asymmetric_quantize_inputs:b"},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", 69,
     "activation:activation cell_clip:f proj_clip:f merge_outputs:b +time_major:b asymmetric_quantize_inputs:b"},
    {"BUCKETIZE", 115, "boundaries:F"},
    {"CALL_ONCE", 103, "setup"},
    {"CAST", 37, "- -"},
    {"CONCATENATION", 10, "axis activation:activation"},
    {"CONV_2D", 1, "padding:padding stride_w stride_h activation:activation +dilation_w +dilation_h -"},
    {"CONV_3D CONV_3D_TRANSPOSE", 106,
     "padding:padding stride_d stride_w stride_h activation:activation +dilation_d +dilation_w +dilation_h"},
    {"CUMSUM", 102, "exclusive:b reverse:b"},
    {"DEPTHWISE_CONV_2D", 2,
     "padding:padding stride_w stride_h depth_multiplier activation:activation +dilation_w +dilation_h"},
    {"DEPTH_TO_SPACE", 94, "block_size"},
    {"DIV", 29, "activation:activation"},
    {"FAKE_QUANT", 58, "min:f max:f num_bits narrow_range:b"},
    {"FULLY_CONNECTED", 8, "activation:activation weights_format:b keep_num_dims:b asymmetric_quantize_inputs:b -"},
    {"GATHER", 23, "axis batch_dims"},
    {"GELU", 116, "approximate:b"},
    {"HASHTABLE", 107, "table_id - -"},
    {"IF", 92, "then_branch else_branch"},
    {"L2_NORMALIZATION", 12, "activation:activation"},
    {"LEAKY_RELU", 75, "alpha:f"},
    {"LOCAL_RESPONSE_NORMALIZATION", 13, "radius bias:f alpha:f beta:f"},
    {"LSTM", 14, "activation:activation cell_clip:f proj_clip:f kernel_type:b asymmetric_quantize_inputs:b"},
    {"MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM", 27, "keep_dims:b"},
    {"MIRROR_PAD", 77, "mode:mirroring"},
    {"MUL", 21, "activation:activation"},
    {"ONE_HOT", 61, "axis"},
    {"PACK", 59, "count axis"},
    {"RESHAPE", 17, "new_shape:I"},
    {"RESIZE_BILINEAR", 15, "- - align_corners:b half_pixel_centers:b"},
    {"RESIZE_NEAREST_NEIGHBOR", 74, "align_corners:b half_pixel_centers:b"},
    {"REVERSE_SEQUENCE", 87, "seq_dim batch_dim"},
    {"RNN", 7, "activation:activation asymmetric_quantize_inputs:b"},
    {"SHAPE", 55, "output_type:b"},
    {"SOFTMAX", 9, "beta:f"},
    {"SPACE_TO_DEPTH", 19, "block_size"},
    {"SPARSE_TO_DENSE", 50, "-"},
    {"SPLIT", 35, "count"},
    {"SPLIT_V", 79, "count"},
    {"SQUEEZE", 30, "axes:I"},
    {"STABLEHLO_COMPOSITE", 21, "name:s definition - - -"},
    {"STRIDED_SLICE", 32, "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask offset:b"},
    {"SUB", 28, "activation:activation -"},
    {"SVDF", 6, "rank activation:activation asymmetric_quantize_inputs:b"},
    {"TRANSPOSE_CONV", 49, "padding:padding stride_w stride_h activation:activation -"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 71,
     "activation:activation cell_clip:f proj_clip:f time_major:b asymmetric_quantize_inputs:b "
     "diagonal_recurrent_tensors:b"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 31, "time_major:b activation:activation asymmetric_quantize_inputs:b"},
    {"UNIQUE", 80, "-"},
    {"UNPACK", 64, "count axis"},
    {"VAR_HANDLE", 111, "container:s shared_name:s"},
    {"WHILE", 93, "condition body"},
});

const std::map<std::string, Texts> enumerations = {
    {"activation", {"NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"}},
    {"mirroring", {"REFLECT", "SYMMETRIC"}},
    {"padding", {"SAME", "VALID"}},
};

struct OptionField {
  std::string name, type;
  int8_t usual;
  flatbuffers::voffset_t slot;
};

struct OptionsTable {
  uint8_t kind = 0;
  std::vector<OptionField> fields = {};
};

const OptionsTable& options_of(const std::string& op) {
  static const auto tables = [] {
    std::map<std::string, OptionsTable> by_op = {{"", {}}};
    for (const OptionsRow& row : options_rows) {
      OptionsTable table{row.kind};
      for (const std::string& word : words_of(row.fields)) {
        const size_t start = word[0] == '+' ? 1 : 0, colon = std::min(word.find(':'), word.size());
        table.fields.emplace_back(word.substr(start, colon - start), colon < word.size() ? word.substr(colon + 1) : "i",
                                  start, flatbuffers::FieldIndexToOffset(table.fields.size()));
      }
      for (const std::string& name : words_of(row.ops)) by_op[name] = table;
    }
    return by_op;
  }();
  return tables.at(tables.contains(op) ? op : "");
}

/// The fields of an opaque table are verified as they are read.
class OptionsReader {
 public:
  OptionsReader(const StoredFile& file, const stored::Opaque* options)
      : verifier_(verifier_for(file.bytes.view)), table_(reinterpret_cast<const flatbuffers::Table*>(options)) {}

  Attribute read(const OptionField& field) {
    const auto unless_zero = [&]<class T>(const T& value) {
      return value != T() ? Attribute(field.name, value) : Attribute(field.name);
    };
    if (field.type == "i") return unless_zero(number<int32_t>(field));
    if (field.type == "b") return unless_zero(number<int8_t>(field));
    if (field.type == "f") return unless_zero(double{number<float>(field)});
    if (field.type == "I") return unless_zero(copy_of<int64_t>(list<int32_t>(field)));
    if (field.type == "F") return unless_zero(copy_of<double>(list<float>(field)));
    if (field.type == "s") return unless_zero(std::string(std::string_view(copy_of<char>(list<char>(field)))));
    const int64_t index = number<uint8_t>(field);
    return field.type == "activation" && index == 0
               ? Attribute(field.name)
               : Attribute(field.name, item_at(enumerations.at(field.type), index, field.type));
  }

  /// Those that are set beyond the known ones, so that a rule refuses them.
  [[nodiscard]] Attributes later_fields(size_t known) const {
    constexpr size_t most_fields = 32;
    Attributes later;
    for (size_t k = known; table_ != nullptr && k < most_fields; ++k)
      if (table_->CheckField(flatbuffers::FieldIndexToOffset(k))) later.emplace_back(fmt::format("option_{}", k), 1);
    return later;
  }

 private:
  static void expect(bool is_sound) {
    if (!is_sound) fail(code::damaged_file, "its options are damaged");
  }

  template <class T>
  T number(const OptionField& field) {
    if (table_ == nullptr) return field.usual;
    expect(table_->VerifyField<T>(verifier_, field.slot, sizeof(T)));
    return table_->GetField<T>(field.slot, field.usual);
  }

  template <class T>
  const flatbuffers::Vector<T>* list(const OptionField& field) {
    if (table_ == nullptr) return nullptr;
    expect(table_->VerifyOffset(verifier_, field.slot));
    const auto* found = table_->GetPointer<const flatbuffers::Vector<T>*>(field.slot);
    expect(verifier_.VerifyVector(found));
    return found;
  }

  flatbuffers::Verifier verifier_;
  const flatbuffers::Table* table_;
};

Attributes numbers_in_map(std::string_view stored_map) {
  // A copy is aligned.
  const std::vector<uint8_t> bytes(stored_map.begin(), stored_map.end());
  std::vector<uint8_t> visited;
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) || !flexbuffers::GetRoot(bytes).IsMap())
    fail(code::damaged_file, "its options are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
  Attributes attributes;
  for (size_t k = 0; k < map.size(); ++k)
    if (const auto value = map.Values()[k]; value.IsNumeric() || value.IsBool())
      attributes.emplace_back(map.Keys()[k].AsKey(), value.AsDouble());
  return attributes;
}

Attributes custom_options(const std::string& op, const Bytes& bytes) {
  if (op == "TFLite_Detection_PostProcess") return numbers_in_map(bytes.view);
  if (op != "Convolution2DTransposeBias") return {};
  // MediaPipe stores a C struct, whose paddings count from 1.
  const Ints fields = Tensor::view(DType::int32, {3}, bytes.view.substr(0, 12), bytes.owner).integers();
  return {{"padding", item_at(enumerations.at("padding"), fields[0] - 1, "padding")},
          {"stride_w", fields[1]},
          {"stride_h", fields[2]}};
}

}  // namespace

std::string op_name(const stored::Code& code) {
  // Old files have only the byte.
  const int64_t number = std::max<int64_t>(code.short_number(), code.number());
  if (number == custom_number) {
    const std::string name = text_of(code.custom_name());
    return name.empty() || std::ranges::contains(builtin_names(), name) ? "CUSTOM " + name : name;
  }
  return number >= 0 && number < std::ssize(builtin_names()) ? builtin_names()[number]
                                                             : fmt::format("BUILTIN_{}", number);
}

int32_t builtin_number(const std::string& op) {
  return static_cast<int32_t>(std::ranges::find(builtin_names(), op) - builtin_names().begin());
}

StoredOptions write_options(flatbuffers::FlatBufferBuilder& out, const Node& node) {
  const OptionsTable& table = options_of(node.op);
  if (table.kind == 0) return {};
  const AttributeReader given(node.attributes);
  const flatbuffers::uoffset_t start = out.StartTable();
  for (const auto& [name, type, usual, slot] : table.fields) {
    if (!given.has(name)) continue;
    if (type == "i") out.AddElement<int32_t>(slot, static_cast<int32_t>(given.integer(name)), usual);
    if (type == "b") out.AddElement<int8_t>(slot, static_cast<int8_t>(given.integer(name)), usual);
    if (type == "f") out.AddElement<float>(slot, static_cast<float>(given.real(name)), usual);
    if (const auto texts = enumerations.find(type); texts != enumerations.end())
      out.AddElement<int8_t>(
          slot, static_cast<int8_t>(std::ranges::find(texts->second, given.text(name)) - texts->second.begin()), usual);
  }
  return {table.kind, out.EndTable(start)};
}

Attributes read_options(const StoredFile& file, const std::string& op, const stored::Operator& entry) {
  if (!std::ranges::contains(builtin_names(), op))
    return custom_options(op, file.bytes_at(entry.custom_options(), entry.custom_offset(), entry.custom_size()));
  const OptionsTable& table = options_of(op);
  const bool is_later = op.starts_with("STABLEHLO");
  const stored::Opaque* options = is_later ? entry.later_options() : entry.options();
  // LiteRT passes over the options of another op.
  if ((is_later ? entry.later_options_kind() : entry.options_kind()) != table.kind) options = nullptr;
  OptionsReader reader(file, options);
  Attributes attributes;
  for (const OptionField& field : table.fields)
    if (field.name != "-") attributes.push_back(reader.read(field));
  std::erase_if(attributes, std::not_fn(&Attribute::is_set));
  return concat(attributes, reader.later_fields(table.fields.size()));
}

}  // namespace nncv::tflite
