#include "converters/format.h"

#include "converters/c/raise/raise.h"
#include "converters/c/run.h"
#include "converters/caffe2/lower/lower.h"
#include "converters/nnp/lower/lower.h"
#include "converters/nnp/raise/raise.h"
#include "converters/onnx/lower/lower.h"
#include "converters/onnx/raise/raise.h"
#include "converters/paddle/lower/exchange.h"
#include "converters/paddle/lower/lower.h"
#include "converters/paddle/raise/raise.h"
#include "converters/text/core.h"
#include "converters/tflite/lower/lower.h"
#include "converters/tflite/raise/raise.h"
#include "converters/tflite/runtimes.h"
#include "converters/torch/raise/raise.h"
#include "formats/c/c.h"
#include "formats/caffe2/caffe2.h"
#include "formats/nnp/nnp.h"
#include "formats/onnx/schema.h"
#include "formats/paddle/paddle.h"
#include "formats/paddle/pir.h"
#include "formats/paddle/write.h"
#include "formats/text/text.h"
#include "formats/text/weights.h"
#include "formats/tflite/tflite.h"
#include "formats/torch/torch.h"

namespace nncv {
namespace {

template <void (*write)(const Model&, const Path&)>
void without_options(const Model& model, const Path& path, const WriteOptions& /*options*/) {
  write(model, path);
}

bool has_effect_in_paddle(const Node& node) { return pir::works_in_place(node) || paddle::communicates(node); }

using enum quantizing::Kind;

Format tflite_format() {
  return {.name = tflite::dialect,
          .finding = {.recognizes = tflite::recognizes, .own_names = {".tflite"}},
          .read = tflite::read,
          .dialect = {tflite::find_rule, tflite::lowered_ops},
          .has_signatures = true,
          .has_variables = true,
          .has_channels_last = true,
          .lost_in_rewriting = tflite::lost_in_rewriting,
          .writing = {
              .extensions = {".tflite"},
              .raise = tflite::raise,
              .write = without_options<tflite::write>,
              .framework = "ai_edge_litert",
              .has_op = [](std::string_view op, const Model&, const RaiseOptions&) { return tflite::writes_whole(op); },
              .holds_any_size = true,
              .copies_whole_files = true,
              .quantizations = {fp16, int8},
              .holds_zero_points = true,
              .runtimes = {"micro", "gpu"},
              .blockers_on = tflite::blockers_on}};
}

Format text_format() {
  return {.name = text::format,
          .finding = {.recognizes = text::recognizes, .own_names = {".nncv"}, .companions = text::companions},
          .read = text::read,
          .dialect = {text::find_rule, text::lowered_ops},
          .writing = {.extensions = {".nncv"},
                      .raise = text::raise,
                      .write = without_options<text::write>,
                      .has_op = [](std::string_view, const Model&, const RaiseOptions&) { return true; },
                      .holds_defaults = true,
                      .holds_any_size = true,
                      .quantizations = {fp16, int8, int8_dynamic, int4},
                      .holds_zero_points = true}};
}

Format onnx_format() {
  return {.name = "onnx",
          .finding = {.recognizes = onnx::recognizes, .own_names = {".onnx"}},
          .read = onnx::read,
          .dialect = {.find_rule = onnx::find_rule, .ops = onnx::lowered_ops, .is_kept = onnx::is_kept},
          .writing = {.extensions = {".onnx"},
                      .raise = onnx::raise,
                      .write = without_options<onnx::write>,
                      .check_file = onnx::full_check,
                      .framework = "onnxruntime",
                      .has_op = onnx::writes_whole,
                      .oldest_opset = onnx::oldest_written_opset,
                      .newest_opset = onnx::newest_opset,
                      .holds_defaults = true,
                      .holds_any_size = true,
                      .holds_external_data = true,
                      .copies_new_ports = true,
                      .quantizations = {fp16, int8, int8_dynamic, int4},
                      .holds_zero_points = true}};
}

Format pdmodel_format() {
  return {.name = "pdmodel",
          .finding = {.recognizes = paddle::recognizes,
                      .own_names = {".pdmodel", "__model__"},
                      .is_main_file = paddle::is_main_file,
                      .main_files = paddle::find_programs},
          .read = paddle::read,
          .dialect = {paddle::find_rule, paddle::lowered_ops, paddle::prepare, has_effect_in_paddle},
          .writing = {.extensions = {".pdmodel"},
                      .raise = paddle::raise,
                      .write = without_options<paddle::write>,
                      .framework = "paddle",
                      .holds_any_size = true,
                      .quantizations = {int8}}};
}

Format pir_format() {
  return {.name = "pir",
          .finding = {.recognizes = pir::recognizes, .is_main_file = pir::is_main_file},
          .read = pir::read,
          .dialect = {paddle::find_rule, paddle::lowered_pir_ops, paddle::prepare, has_effect_in_paddle},
          .writing = {.extensions = {".json"},
                      .raise = paddle::raise_pir,
                      .write = without_options<pir::write>,
                      .framework = "paddle",
                      .holds_any_size = true}};
}

Format nnp_format() {
  return {.name = "nnp",
          .finding = {.recognizes = nnp::recognizes, .own_names = {".nnp", ".nntxt"}},
          .read = nnp::read,
          .dialect = {nnp::find_rule, nnp::lowered_ops},
          .has_executors = true,
          .writing = {.extensions = {".nnp", ".nntxt"},
                      .raise = nnp::raise,
                      .write = nnp::write,
                      .framework = "nnabla",
                      .has_parameter_forms = true}};
}

Format caffe2_format() {
  return {.name = caffe2::dialect,
          .finding = {.recognizes = caffe2::recognizes,
                      .is_main_file = caffe2::is_main_file,
                      .main_files = caffe2::find_predict_nets},
          .read = caffe2::read,
          .dialect = {.find_rule = caffe2::find_rule,
                      .ops = caffe2::lowered_ops,
                      .expose_input = caffe2::expose_input,
                      .overwrites_inputs = true}};
}

Format c_format() {
  return {.name = c::format,
          .finding = {.recognizes = c::recognizes, .companions = c::companions},
          .writing = {.extensions = {".c"},
                      .raise = c::raise,
                      .write = without_options<c::write>,
                      .with_usual_batch = c::with_batch_of_one,
                      .build = [](const Path& file, const Graph& interface) { return build_c_source(file, interface); },
                      .ops = c::written_ops}};
}

Format torch_format() {
  return {.name = torch::format,
          .finding = {.recognizes = torch::recognizes, .companions = torch::companions},
          .writing = {.extensions = {".py"},
                      .raise = torch::raise,
                      .write = without_options<torch::write>,
                      .ops = torch::written_ops,
                      .framework = "torch",
                      .holds_any_size = true}};
}

}  // namespace

std::span<const Format> all_formats() {
  static const std::vector table = {tflite_format(), text_format(),   onnx_format(), pdmodel_format(), pir_format(),
                                    nnp_format(),    caffe2_format(), c_format(),    torch_format()};
  return table;
}

const Format& format_named(std::string_view name) {
  const auto found = std::ranges::find(all_formats(), name, &Format::name);
  if (found == all_formats().end()) fail(code::unknown_format, "there is no format \"{}\"", name);
  return *found;
}

const Format& format_writing(std::string_view extension, std::string_view given) {
  Texts written;
  for (const Format& format : all_formats()) {
    if (std::ranges::contains(format.writing.extensions, extension)) return format;
    written = concat(written, format.writing.extensions);
  }
  fail(code::usage, "cannot tell which format \"{}\" is; nncv writes {}, and --to names one", given,
       fmt::join(written, ", "));
}

}  // namespace nncv
