#include "cli/common_flags.h"

#include <mutex>

#include "cli/endings.h"
#include "cli/values.h"

namespace nncv::cli {

Flags ModelFlags::flags() {
  ReadOptions& reading = loading.reading;
  const Flags flags = {
      {"--params", &reading.params, "FILE", "The weights, where they are not in or beside the model"},
      {"--executor", &reading.executor, "NAME", "Which of an NNP's executors to take; the first by default"},
      {"--network", &reading.network, "NAME", "Which of an NNP's networks to take, even one with no executor"},
      {"--init-missing", &reading.init_missing, "", "Run the initializers of an NNP's parameters that have no value"},
      {"--signature", &reading.signature, "NAME", "Which of a TFLite file's signatures to take"},
      {"--shape", each_into(loading.shapes, parse_shape), "[NAME=]1,3,H,W",
       "Override an input's shape; a size may be an expression such as P+S, and -1 or ? leaves an axis free"},
      {"--dim", each_into(loading.symbols, parse_symbol), "N=4", "Fix a free axis"},
      {"--output", &loading.outputs, "NAME",
       "Make this tensor, or this node's result, an output in place of the model's own"},
      {"--start-at", &loading.starts, "NAME", "Make this tensor an input, in place of the nodes before it"},
      {.names = "--max-memory",
       .target = &max_memory,
       .value_name = "SIZE",
       .help = "Refuse a job that needs more, as in 512M or 4G; by default, what the machine has free",
       .is_size = true},
  };
  return about(Topic::model, flags);
}

Context start_job(const ModelFlags& flags) {
  Context context = flags.context;
  context.plugins = Context::current().plugins;
  context.memory = watch_memory(flags.max_memory);
  return context;
}

Flag model_argument(Path& path) { return {"MODEL", &path, "", "A file, a directory or a Paddle prefix"}; }
Flag json_flag(bool& json) { return {"--json", &json, "", "Print JSON"}; }

Flags input_flags(InputOptions& options) {
  const Flags sources = {
      {"-i,--input", &options.files, "[NAME=]SOURCE",
       "An array (.npy, .npz, .safetensors, raw .bin), an image, sound, records (.csv, .jsonl, - for the standard "
       "input), "
       "a folder of images or of input_K.pb files, or values as in sr=16000"},
      {"--seed", &options.seed, "N", "The seed for random inputs"},
  };
  const Flags images = {
      {"--pixel-range", &options.images.range, "X",
       "What white is for a float input, as in 255; by default what the model says, or else 1"},
      {"--mean", into(options.images.mean, std::bind_front(parse_numbers, "--mean")), "R,G,B",
       "Subtract this from an image's pixels"},
      {"--std", into(options.images.deviation, std::bind_front(parse_numbers, "--std")), "R,G,B",
       "Then divide them by this"},
      {"--bgr", &options.images.bgr, "", "Give an image's channels as blue, green, red; --mean and --std follow"},
      {"--rgb", &options.images.rgb, "", "Give them as red, green, blue, even if the model says otherwise"},
      {"--resample",
       &options.images.resampling,
       "",
       "How to resize an image; bicubic by default",
       {"bicubic", "bilinear"}},
  };
  const Flags tables = {
      {"--columns", &options.tables.columns, "COLUMNS", "The columns that feed the inputs, as in age,3-5 or x=score"},
      {"--header", &options.tables.header, "LINE", "Which line of a CSV file names the columns; 0 for none"},
      {"--decimal",
       &options.tables.decimal,
       "",
       "A CSV file's decimal mark, if it leaves that open",
       {"point", "comma"}},
      {"--spaces",
       &options.tables.spaces,
       "",
       "What to do with spaces around a text that has no quotes",
       {"keep", "trim"}},
      {"--totals",
       &options.tables.totals,
       "",
       "What to do with a last row that is labelled as totals",
       {"keep", "skip"}},
  };
  const Flags sound = {
      {"--frame", &options.tables.frame, "N", "Cut it into records of N samples"},
      {"--hop", &options.tables.hop, "N", "Start a record every N samples; by default where the last one ends"},
  };
  return joined({about(Topic::inputs, sources), about(Topic::images, images), about(Topic::sound, sound),
                 about(Topic::tables, tables)});
}

Flag state_flag(std::optional<State>& state, const char* help) {
  const auto parse = [](const std::string& text) { return text == "fresh" ? State::fresh : State::carried; };
  return {"--state", into(state, parse), "", help, {"carried", "fresh"}};
}

Flag threads_flag(Context& context) {
  return {"--threads", &context.threads, "N", "CPU threads; by default, as many as the process can keep busy"};
}

Flags device_flags(RunOptions& options, Context& context) {
  const Flags flags = {
      suggesting({"--device", ValueParser{[&](const std::string& text) { parse_device(text, options); }}, "DEVICE",
                  "Where to run: cpu (the default), cuda, cuda:N for card N, or reference"},
                 {"cpu", "cuda", "reference"}),
      {"--precision",
       &options.precision,
       "",
       "How a GPU computes float32; exactly by default",
       {"fp32", "tf32", "fp16"}},
      threads_flag(context),
  };
  return about(Topic::device, flags);
}

void listen_to_device(RunOptions& options, const Console& console, const Path& subject) {
  struct Heard {
    std::mutex mutex;
    std::set<std::string> messages;
  };
  options.listener = [&console, subject, heard = std::make_shared<Heard>()](const Diagnostic& note) {
    const std::scoped_lock lock(heard->mutex);
    if (heard->messages.insert(note.message).second) console.report(subject, {note});
  };
}

Flags tolerance_flags(Tolerance& tolerance) {
  const Flags flags = {
      {"--rtol", &tolerance.rtol, "X",
       fmt::format("Values match within atol + rtol * abs(expected); by default {} for float32", tolerance.usual_rtol)},
      {"--atol", &tolerance.atol, "X",
       "The absolute part; by default, what the model's rounding errors can do to each value"},
  };
  return about(Topic::tolerance, flags);
}

Texts target_names() {
  Texts names = written_formats();
  for (const Format& format : all_formats())
    for (const std::string& runtime : format.writing.runtimes)
      names.push_back(fmt::format("{}-{}", format.name, runtime));
  return names;
}

Texts written_formats() {
  Texts names;
  for (const Format& format : all_formats())
    for (const std::string& extension : format.writing.extensions) names.emplace_back(extension.substr(1));
  return names;
}

}  // namespace nncv::cli
