// Paddle Lite reads attributes and slots without asking whether they are there, so each op gets all that Paddle writes.
#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/raise/raise.h"
#include "converters/paddle/raise/raiser.h"
#include "formats/io/words.h"

namespace nncv::paddle {
namespace {

struct Extras {
  std::string ops, slots;
  Settings settings = {};
};

const std::vector<Extras>& all_extras() {
  static const std::vector<Extras> table = {
      {"bicubic_interp_v2 bilinear_interp_v2 nearest_interp_v2", "OutSize Scale SizeTensor"},
      {"cast", "", {{"use_mkldnn", false}}},
      {"clip", "Max Min"},
      {"concat", "AxisTensor"},
      {"equal greater_equal greater_than less_equal less_than", "", {{"force_cpu", false}}},
      {"expand_v2", "Shape expand_shapes_tensor"},
      {"fill_constant", "ShapeTensor ShapeTensorList ValueTensor", {{"force_cpu", false}, {"place_type", -1}}},
      {"gather", "Axis"},
      {"layer_norm", "Bias Scale"},
      {"pool2d pool3d", "", {{"use_cudnn", true}}},
      {"pow", "FactorTensor"},
      {"reduce_max reduce_mean reduce_min reduce_prod", "", {{"in_dtype", -1}, {"out_dtype", -1}}},
      {"reshape2", "Shape ShapeTensor", {{"use_quantizer", false}}},
      {"scale", "ScaleTensor"},
      {"slice strided_slice", "EndsTensor EndsTensorList StartsTensor StartsTensorList"},
      {"split", "AxisTensor SectionsTensorList", {{"mkldnn_data_type", "float32"}, {"use_mkldnn", false}}},
      {"strided_slice", "StridesTensor StridesTensorList"},
      {"tile", "RepeatTimes repeat_times_tensor"},
      {"top_k_v2", "K"},
      {"unsqueeze2", "AxesTensor AxesTensorList"},
  };
  return table;
}

}  // namespace

Node in_usual_form(Node node) {
  static const auto by_op = [] {
    std::multimap<std::string, const Extras*> rows;
    for (const Extras& row : all_extras())
      for (const std::string& op : words_of(row.ops)) rows.emplace(op, &row);
    return rows;
  }();
  for (auto [row, end] = by_op.equal_range(node.op); row != end; ++row) {
    for (const std::string& slot : words_of(row->second->slots))
      if (in_slot(node.inputs, node.input_slots, slot).empty()) add_input(node, slot, {});
    std::ranges::copy(row->second->settings, std::back_inserter(node.attributes));
  }
  return node;
}

}  // namespace nncv::paddle
