#include "jobs/convert.h"

#include "cli/common_flags.h"
#include "cli/loss_report.h"
#include "cli/progress.h"
#include "cli/reports.h"
#include "cli/values.h"

namespace nncv::cli {
namespace {

std::string name_of_scheme(const quantizing::Scheme& scheme) { return std::string(scheme.name); }

quantizing::Kind parse_quantization(const std::string& text) {
  using quantizing::schemes;
  return static_cast<quantizing::Kind>(std::ranges::find(schemes, text, name_of_scheme) - schemes.begin());
}

class Convert : public Command {
  [[nodiscard]] Help help() const override {
    return {"convert",
            "Convert a model, read the result back, and compare values",
            {
                {"Convert NNP to ONNX", "nncv convert lenet.nnp lenet.onnx"},
                {"Write PyTorch code, unverified", "nncv convert lenet.nnp lenet.py --no-verify"},
                {"Write C source", "nncv convert lenet.nnp lenet.c"},
                {"Free the batch, simplify, and write an older opset",
                 "nncv convert fixed.onnx batched.onnx --batch dynamic --simplify --opset 13"},
                {"Halve the size, and measure what that costs", "nncv convert fixed.onnx half.onnx --quantize fp16"},
            }};
  }

  Flags flags() override {
    const Flags own = {
        {"IN", &subject, "", "A file, a directory or a Paddle prefix"},
        {"OUT", &output_, "",
         "The file to write: .onnx, .tflite, .nnp, .nntxt, .pdmodel, .json (Paddle's PIR), .nncv, .c or .py"},
        suggesting({"--to", into(options_.extension, parse_extension), "FORMAT", "The format, whatever the extension"},
                   written_formats()),
        suggesting(
            {"--batch", into(options_.batch, parse_batch), "N|dynamic", "Fix or free the batch, mending what pins it"},
            {"dynamic"}),
        {"--opset", &options_.opset, "N",
         "The ONNX opset, 7 to 27; by default the source's, else the lowest from 17 that fits"},
        {"--params-format",
         &options_.params_format,
         "",
         "How NNP stores weights; by default protobuf in .nnp, text in .nntxt",
         {"h5", "protobuf", "text"}},
        {"--simplify", &options_.simplify, "",
         "Say the same in fewer nodes: fold constants, fuse layers, cancel transposes"},
        {"--quantize", into(options_.quantizing.kind, parse_quantization), "",
         "Make the model smaller, at a measured loss; int8 is calibrated on -i",
         mapped(quantizing::schemes, name_of_scheme)},
        {"--min-snr", &options_.quantizing.least_snr, "DB",
         "Leave layers in float32 until each output has this signal-to-noise ratio"},
        {"--html", &options_.page, "FILE", "With --quantize, also write a page that is coloured by each layer's error"},
        {"--rename", each_into(options_.renamings, parse_renaming), "OLD=NEW", "Give a tensor another name"},
        {"--external-data",
         into(options_.external_data, [](const std::string& text) { return text == "yes"; }),
         "",
         "Whether ONNX's weights go to OUT.data; by default, as in the source",
         {"yes", "no"}},
        {"--freeze-defaults", &options_.freezes_defaults, "", "Make constants of the inputs that have a default value"},
        state_flag(options_.state, "Whether a TFLite model's variables become inputs and outputs; by default not"),
        {"--layout",
         into(options_.has_channels_last, [](const std::string&) { return true; }),
         "",
         "Have the images that go in and come out end in their channels",
         {"nhwc"}},
        {"--judge", &verify_.judge, "PYTHON",
         "Also run the result in this Python's ONNX Runtime, LiteRT, Paddle, nnabla or PyTorch"},
        {"--no-verify", &verify_.skip, "", "Write the result without running it beside the source"},
        threads_flag(model_.context),
        json_flag(json_),
    };
    return joined({own, input_flags(verify_.inputs), tolerance_flags(verify_.tolerance), model_.flags()});
  }

  Status run(const Console& console) override {
    const Conversion result = convert(console);
    if (json_) {
      print_json(console, as_json(result));
      return Status::fine;
    }
    console.report(subject, result.diagnostics);
    if (result.loss) {
      console.print(fmt::format("wrote {}: {}{}", output_.string(),
                                describe_loss(*options_.quantizing.kind, *result.loss),
                                result.basis.empty() ? "  the file was not read back\n" : ""));
      return Status::fine;
    }
    const std::string distance =
        result.largest_error ? fmt::format(", with a largest difference of {:.3g},", *result.largest_error) : "";
    const std::string verdict =
        result.basis.empty() ? "not verified" : fmt::format("verified{} {}", distance, result.basis);
    console.print(fmt::format("wrote {}: {}\n", output_.string(), verdict));
    return Status::fine;
  }

  [[nodiscard]] Json as_json(const Conversion& result) const {
    const auto or_null = [](const auto& optional) { return optional ? Json(*optional) : Json(); };
    const auto figures = [&](const Fidelity& output) {
      return Json{{"name", output.tensor}, {"snr_db", output.snr}, {"top1_agreement", or_null(output.top1_agreement)}};
    };
    return {{"path", output_.string()},
            {"verified", !result.basis.empty()},
            {"basis", result.basis.empty() ? Json() : Json(result.basis)},
            {"largest_difference", or_null(result.largest_error)},
            {"loss", result.loss ? Json(mapped(result.loss->figures, figures)) : Json()},
            {"diagnostics", mapped(result.diagnostics, diagnostic_json)}};
  }

  Conversion convert(const Console& console) {
    Progress progress(console);
    ConvertOptions options = options_;
    options.quantizing.progress = std::bind_front(&Progress::show, &progress);
    return jobs::convert(start_job(model_), subject, model_.loading, output_, options, verify_);
  }

  Path output_;
  ModelFlags model_;
  ConvertOptions options_;
  VerifyOptions verify_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> convert_command() { return std::make_unique<Convert>(); }

}  // namespace nncv::cli
