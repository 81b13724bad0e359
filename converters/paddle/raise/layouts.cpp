#include "converters/paddle/raise/layouts.h"

#include "formats/io/words.h"

namespace nncv::paddle {
namespace {

/// A place is written "Slot", "Slot*" for a list, "Slot=other" or "=attribute". " -> Out" may be left out.
struct Row {
  std::string ops, places;
  std::string changes = {};
};

const std::vector<Row>& rows() {
  static const std::vector<Row> table = {
      {"arg_max arg_min", "X =axis"},
      {"argsort", "X -> Out Indices"},
      {"assign abs acos acosh asin asinh atan atanh bitwise_not ceil celu cos cosh cumprod elu erf exp flip floor gelu "
       "hard_sigmoid isinf_v2 leaky_relu log logical_not logsumexp mish pixel_shuffle pow "
       "reciprocal relu round selu sigmoid sign sin sinh softmax softplus softsign sqrt tan tanh",
       "X"},
      {"batch_norm",
       "X Mean Variance Scale Bias -> Y MeanOut=Mean VarianceOut=Variance SavedMean SavedVariance ReserveSpace"},
      {"bicubic_interp_v2 bilinear_interp_v2 nearest_interp_v2", "X OutSize SizeTensor Scale"},
      {"cast", "X", "-in_dtype"},
      {"clip", "X =min =max"},
      {"concat", "X* =axis"},
      {"conv2d conv3d conv3d_transpose depthwise_conv2d", "Input Filter -> Output"},
      {"conv2d_transpose", "Input Filter =output_size -> Output"},
      {"cumsum", "X =axis"},
      {"deformable_conv", "Input Offset Filter Mask -> Output"},
      {"dequantize_linear quantize_linear", "X Scale ZeroPoint -> Y"},
      {"einsum", "Operands* -> Out InnerCache* XShape*"},
      {"expand_v2", "X Shape=shape"},
      {"fill_constant", "", "-str_value ^value +place"},
      {"flatten_contiguous_range transpose2", "X -> Out XShape"},
      {"fold", "X -> Y"},
      {"gaussian_random", "ShapeTensor=shape", "+place"},
      {"gather", "X Index =axis"},
      {"gather_nd", "X Index"},
      {"grid_sampler", "X Grid -> Output"},
      {"group_norm", "X Scale Bias -> Y Mean Variance"},
      {"hard_swish relu6 swish", "X", "-threshold -scale -offset -beta"},
      {"instance_norm", "X Scale Bias -> Y SavedMean SavedVariance"},
      {"layer_norm", "X Scale Bias -> Y Mean Variance"},
      {"lookup_table_v2", "Ids W"},
      {"max_pool2d_with_index max_pool3d_with_index", "X -> Out Mask"},
      {"multiclass_nms3", "BBoxes Scores RoisNum -> Out Index NmsRoisNum"},
      {"pad", "X =pad_value"},
      {"pad3d", "X =paddings"},
      {"pool2d", "X =ksize"},
      {"pool3d", "X"},
      {"prelu", "X Alpha"},
      {"put_along_axis", "Input Index Value -> Result"},
      {"range", "Start End Step", "+place"},
      {"reduce_max reduce_mean reduce_min reduce_sum", "X =dim", "-reduce_all -in_dtype"},
      {"reduce_prod", "X =dim"},
      {"reshape2", "X Shape=shape -> Out XShape"},
      {"rnn", "Input PreState* WeightList* SequenceLength =dropout_state -> Out DropoutState State* Reserve"},
      {"roi_align", "X ROIs RoisNum"},
      {"scale", "X =scale"},
      {"scatter", "X Ids Updates"},
      {"scatter_nd_add", "X Index Updates"},
      {"select_input", "Mask X*"},
      {"shape size", "Input"},
      {"slice", "Input StartsTensor=starts EndsTensor=ends", "^axes ^infer_flags ^decrease_axis"},
      {"split", "X =sections =axis -> Out*", "-num"},
      {"squeeze2 unsqueeze2", "X =axes -> Out XShape"},
      {"strided_slice", "Input StartsTensor=starts EndsTensor=ends =strides", "-infer_flags -decrease_axis"},
      {"tile", "X RepeatTimes=repeat_times"},
      {"top_k_v2", "X K=k -> Out Indices"},
      {"uniform_random", "ShapeTensor=shape =min =max", "+place"},
      {"unique", "X -> Out Indices Index Counts"},
      {"where", "Condition X Y"},
      {"where_index", "Condition"},
      {"if", "Cond -> Out"},
      {"while", "Condition X -> Out"},
  };
  return table;
}

Place place_of(std::string word) {
  const bool is_list = word.ends_with('*');
  if (is_list) word.pop_back();
  const size_t equals = word.find('=');
  return {word.substr(0, equals), equals == std::string::npos ? "" : word.substr(equals + 1), is_list};
}

Layout layout_of(const Row& row) {
  const size_t arrow = row.places.find("->");
  const std::string outputs = arrow == std::string::npos ? "Out" : row.places.substr(arrow + 2);
  return {mapped(words_of(row.places.substr(0, arrow)), place_of), mapped(words_of(outputs), place_of),
          words_of(row.changes)};
}

}  // namespace

// An op that is not listed combines two tensors.
Layout layout_of(const std::string& op) {
  static const auto table = [] {
    std::map<std::string, Layout> by_op;
    for (const Row& row : rows())
      for (const std::string& name : words_of(row.ops)) by_op[name] = layout_of(row);
    return by_op;
  }();
  return table.contains(op) ? table.at(op) : layout_of(Row{op, "X Y", "-axis"});
}

}  // namespace nncv::paddle
