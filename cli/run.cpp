#include "cli/common_flags.h"
#include "cli/network.h"
#include "cli/run_display.h"
#include "cli/values.h"

namespace nncv::cli {
namespace {

class Run : public Command {
  [[nodiscard]] Help help() const override {
    return {"run",
            "Run a model on tensors, images, sound or records, and print, save or compare its outputs",
            {
                {"Run on arrays, and save the outputs", "nncv run model.onnx -i inputs.npz -o outputs.npz"},
                {"Give inputs by name, and compare the output",
                 "nncv run vad.onnx -i x=chunk.npy -i sr=16000 --expect y.npy"},
                {"Classify a photo",
                 "nncv run resnet.onnx -i cat.jpg --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --top 3"},
                {"Run each row of a table, and keep its id",
                 "nncv run titanic.nnp -i passengers.csv --keep id -o results.csv"},
                {"Take a quarter of the images in a folder",
                 "nncv run lenet.nnp -i scans/ --labels digits.txt --shard 0/4 -o part-0.jsonl"},
                {"Run a voice detector over a recording",
                 "nncv run silero.onnx -i input=talk.wav -i sr=16000 --frame 512 --carry stateN=state"},
                {"Continue a prompt", "nncv run decoder.onnx -i input_ids=1,4,2 --generate 12"},
            }};
  }

  Flags flags() override {
    const Flag random = {"--random", &request_.inputs.random, "", "Make up the inputs that are not given"};
    const Flags outputs = {
        {"-o,--out", &request_.out, "PATH",
         "Save the outputs: .npy, .npz, .safetensors, .bin, .csv, .jsonl, .png, .wav, - to print, or FOLDER/ for "
         "output_K.pb "
         "files"},
        {"--format",
         &request_.format,
         "",
         "Write a table; by default as the name says, or as the input is",
         {"csv", "tsv", "jsonl"}},
        {"--json", &request_.json, "", "Write JSON Lines, an object for each sample"},
        {"--expect", &request_.expected, "PATH", "Compare the outputs with these, and exit 4 if they differ"},
        {"--top", &request_.ranks.top, "K", "Give the K classes that score highest"},
        {"--labels", &request_.ranks.labels, "FILE", "The classes' names, one on each line"},
        {"--out-range", into(request_.out_range, std::bind_front(parse_numbers, "--out-range")), "BLACK,WHITE",
         "What a .png is made of, as in -1,1; by default 0,1, or as --pixel-range says"},
        {"--sample-rate", &request_.sample_rate, "HZ", "That of a .wav; by default the input's"},
    };
    const Flags records = {
        {"--keep", &request_.selection.keep, "COLUMNS", "Copy these columns of each record to its result; '*' for all"},
        {"--shard", into(request_.selection.shard, parse_shard), "K/N",
         "Take every Nth record, starting with record K; K may run from 0 to N-1, or from 1 to N"},
        {"--batch", &request_.selection.batch, "N", "How many records to run at once; by default, by their size"},
        {"--carry", each_into(request_.carries, parse_carry), "OUTPUT=INPUT",
         "Feed an output to the next record's run; it starts as zeros, or as -i gives it"},
        state_flag(request_.state, "Whether a TFLite model's variables last from record to record; by default they do"),
    };
    const Flags decoding = {
        {"--generate", &request_.generating.count, "N",
         "Add up to N tokens to those of -i input_ids, each the likeliest"},
        {"--end-token", each_into(request_.generating.end_tokens, parse_token), "ID", "Stop after this token"},
    };
    return joined({{model_argument(subject)},
                   input_flags(request_.inputs),
                   about(Topic::inputs, {random}),
                   about(Topic::outputs, outputs),
                   about(Topic::records, records),
                   about(Topic::decoding, decoding),
                   tolerance_flags(request_.tolerance),
                   device_flags(request_.device, model_.context),
                   network_.flags(),
                   model_.flags()});
  }

  Status run(const Console& console) override {
    listen_to_device(request_.device, console, subject);
    const RunReport report = jobs::run(start_job(model_), subject, model_.loading, request_, listener_for(console));
    print_report(console, subject, report);
    return Status::fine;
  }

  [[nodiscard]] RunListener listener_for(const Console& console) const {
    RunListener listener = console_listener(console);
    listener.around = [&](const Model& model, const auto& step) { network_.around(model, subject, console, step); };
    return listener;
  }

  ModelFlags model_;
  RunRequest request_;
  NetworkFlags network_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace nncv::cli
