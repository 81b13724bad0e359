#include "jobs/convert.h"

#include "converters/declarations.h"
#include "converters/format.h"
#include "converters/general_sizes.h"
#include "converters/lower.h"
#include "converters/model_files.h"
#include "converters/optional_inputs.h"
#include "converters/replacing.h"
#include "converters/variables.h"
#include "formats/images/pixel_convention.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "inputs/inputs.h"
#include "inputs/runnable.h"
#include "inputs/settings.h"
#include "jobs/diff.h"
#include "jobs/freed_axes.h"
#include "jobs/page/page.h"
#include "jobs/quantize/quantize.h"
#include "passes/batch/batch_trace.h"
#include "passes/batch/rebatch.h"
#include "passes/evaluations.h"
#include "passes/fold_constants.h"
#include "passes/images.h"
#include "passes/simplify/simplify.h"
#include "validators/checks/check.h"
#include "validators/verify/batch.h"
#include "validators/verify/conversion.h"

namespace nncv {
namespace {

std::string extension_for(const ConvertOptions& options, const Path& output) {
  return options.extension.empty() ? output.extension().string() : options.extension;
}

uintmax_t bytes_staged(const Staging& staging) {
  uintmax_t total = 0;
  for (const auto& file : std::filesystem::directory_iterator(staging.path().parent_path())) total += file.file_size();
  return total;
}

bool asks_for_a_copy(const Model& source, const Format& format, const ConvertOptions& options) {
  const Format::Writing& target = format.writing;
  // Other formats say in further places what their inputs and outputs are called.
  const bool keeps_nodes = !source.has_new_ports || target.copies_new_ports;
  const bool is_whole = !source.is_reshaped && source.own_outputs.empty() && !options.simplify;
  return source.format == format.name && keeps_nodes && (is_whole || !target.copies_whole_files) && !options.batch &&
         options.opset == 0 && !options.quantizing.kind && !options.has_channels_last;
}

class Converter {
 public:
  Converter(const Model& source, const Format& format, ConvertOptions options, VerifyOptions verify,
            const std::vector<ShapeSetting>& shapes)
      : source_(source),
        format_(format),
        target_(format.writing),
        options_(std::move(options)),
        verify_(std::move(verify)),
        lowered_(lower(source)),
        freed_(freed_symbols(source, shapes)) {
    Context::current().draws.seed(verify_.inputs.seed);
    result_.diagnostics = concat(lowered_.diagnostics, ambiguous_symbols(source, lowered_));
    std::erase_if(result_.diagnostics, [](const Diagnostic& found) { return found.severity == Severity::error; });
  }

  /// `inspect` sees the result before it takes the place of anything.
  Conversion write(const Path& output, const std::function<void(const Path&)>& inspect) {
    if (!options_.params_format.empty() && !target_.has_parameter_forms)
      fail(code::usage, "--params-format is for .nnp and .nntxt");
    if (options_.opset != 0 && target_.newest_opset == 0) fail(code::usage, "--opset is for ONNX");
    if (!verify_.judge.empty() && (verify_.skip || target_.framework.empty()))
      fail(code::usage, "--judge is for ONNX, TFLite, NNP, Paddle and PyTorch, and does not go with --no-verify");
    expect_target_to_hold(options_.quantizing, format_, options_.opset);
    if (options_.quantizing.kind == quantizing::Kind::int8 && verify_.inputs.files.empty())
      fail(code::usage, "int8 is calibrated on real data, which -i gives; int8-dynamic needs none");
    storage_ = {extension_for(options_, output), options_.params_format};
    mend_freed_axes();
    const Staging as_read(output), rewritten(output);
    const bool can_copy = asks_for_a_copy(source_, format_, options_);
    bool keeps_copy = can_copy && !options_.simplify && write_as_read(as_read.path());
    if (!keeps_copy) write_raised(rewritten.path());
    // Spelling out a model's functions and coarse ops can outweigh all that simplifying saves.
    if (can_copy && options_.simplify && written_nodes_ > node_count(source_.graph))
      keeps_copy = write_as_read(as_read.path()) &&
                   (source_.functions.empty() || bytes_staged(as_read) < bytes_staged(rewritten));

    const Staging& result = keeps_copy ? as_read : rewritten;
    protect_other_files(result, output, source_);
    if (!verify_.skip) verify(result.path(), keeps_copy);
    if (result_.loss) {
      for (const std::string& file : source_.files) result_.loss->source_bytes += std::filesystem::file_size(file);
      result_.loss->result_bytes = bytes_staged(result);
    }
    inspect(result.path());
    result.commit();
    return result_;
  }

 private:
  [[nodiscard]] bool is_same_format() const { return source_.format == format_.name; }

  [[nodiscard]] bool is_lossy() const { return options_.quantizing.kind.has_value(); }

  void mend_freed_axes() {
    if (freed_.empty() || status_of(lowered_.diagnostics) != Status::fine) return;
    std::set<std::string> pinned = pinned_among(freed_, lowered_.graph);
    if (const auto batch = batch_symbol(lowered_.graph); batch && pinned.erase(batch->text()) > 0 && !options_.batch)
      options_.batch = ConvertOptions::any_batch;
    refuse_pinned(pinned, lowered_.graph);
  }

  void warn(Code kind, std::string message) {
    result_.diagnostics.emplace_back(Severity::warning, kind, std::move(message));
  }

  [[nodiscard]] std::optional<std::string> check_file(const Path& path) const {
    return target_.check_file != nullptr ? target_.check_file(path) : std::nullopt;
  }

  // Within one format, even an op that nncv cannot lower is written as it was read. Declines where the result fails the
  // format's own check and going through core can mend that.
  bool write_as_read(const Path& path) {
    const Status status = status_of(lowered_.diagnostics);
    if (status != Status::unsupported) throw_errors(lowered_.diagnostics);
    refresh_declarations(source_, lowered_);
    if (source_.optional_inputs.empty()) {
      write_model(source_, path, storage_);
    } else {
      Model restored = source_;
      restore_optional_inputs(restored, source_.optional_inputs);
      write_model(restored, path, storage_);
    }
    const auto fault = check_file(path);
    if (!fault) return true;
    const bool can_mend = status == Status::fine;
    warn(code::stale_declaration, fmt::format("as it stands, the model fails its format's own check{}: {}",
                                              can_mend ? ", so its ops are written anew" : "", *fault));
    return !can_mend;
  }

  void write_raised(const Path& path) {
    // The model is sound, and runs at these shapes as long as it does not take that branch.
    if (status_of(lowered_.diagnostics) == Status::invalid && waits_for_inputs(source_, lowered_))
      for (Diagnostic& fault : lowered_.diagnostics) fault.code.status = Status::unsupported;
    const bool carries = is_same_format() && options_.opset == 0 && !is_lossy() && has_ops_to_carry(source_);
    if (!carries || options_.batch || status_of(lowered_.diagnostics) != Status::unsupported)
      throw_errors(lowered_.diagnostics);
    if (status_of(lowered_.diagnostics) == Status::fine) prune(lowered_.graph, has_effect);
    // Samples to quantize with are too many to verify on, and need not make one batch.
    InputOptions sampled = verify_.inputs;
    if (is_lossy()) verify_.inputs.files.clear();
    if (options_.batch) rebatched_ = rebatch(lowered_.graph);
    const Graph& core = rebatched_ ? *rebatched_ : lowered_.graph;
    if (!options_.batch && target_.with_usual_batch != nullptr) rebatched_ = target_.with_usual_batch(core);
    result_.diagnostics = concat(result_.diagnostics, constraint_notes(rebatched_ ? *rebatched_ : core));
    sampled.random = options_.quantizing.kind != quantizing::Kind::int8;
    if (is_lossy()) sample_set_ = read_sample_set(source_, core, sampled);

    Model raised = carries ? raise_for_all_sizes(with_carried_ops(), lower_carrying) : raise_for_all_sizes(core, lower);
    interface_ = {"", raised.graph.inputs, raised.graph.outputs};
    restore_optional_inputs(raised, source_.optional_inputs);
    result_.diagnostics = concat(result_.diagnostics, raised.diagnostics);
    warn_of_lost_pixels(raised);
    write_model(raised, path, storage_);
    written_nodes_ = node_count(raised.graph);
    if (const auto fault = check_file(path))
      fail(code::unsupported, "the result would fail its format's own check: {}", *fault);
  }

  // It cannot run, so its batch is changed in the same way as that of the graph that was verified.
  [[nodiscard]] Graph with_carried_ops() const {
    Graph graph = whole_graph(source_, lower_carrying(source_));
    if (!options_.batch) return graph;
    return with_batch(takes_wanted_batch(graph) ? graph : freed(graph).graph);
  }

  [[nodiscard]] TurnedImages turned(const Graph& core) const {
    return with_channels_last(core, optional_input_names(source_));
  }

  Model raise(const Graph& core) {
    const RaiseOptions options{options_.opset, options_.batch.has_value(),
                               is_lossy() ? scheme_of(*options_.quantizing.kind).least_opset : 0};
    HasOp has_op;
    if (target_.has_op != nullptr) has_op = [&](std::string_view op) { return target_.has_op(op, source_, options); };
    Graph graph = without_meanings(core);
    if (is_lossy()) {
      using enum quantizing::Activations;
      const Quantized made = quantize(graph, sample_set_, options_.quantizing, has_op,
                                      target_.holds_zero_points ? unsigned_with_zero_point : signed_around_zero);
      graph = made.graph;
      result_.loss = made.report;
      const Values& inputs = (rebatched_ ? *rebatched_ : lowered_.graph).inputs;
      quantized_ = rewrite(graph, &Lowering::copy, mapped(inputs, &Value::type));
    }
    if (options_.has_channels_last) graph = turned(graph).graph;
    const bool has_transposes = options_.has_channels_last || format_named(source_.format).has_channels_last;
    if (!is_lossy() && (options_.simplify || has_transposes)) graph = simplify(graph, has_op);
    // Only the source's own format can store how many evaluations make a result.
    if (!is_same_format()) graph = with_evaluations(std::move(graph), source_.evaluations);
    return target_.raise(graph, source_, options);
  }

  // If the target can hold only the graph that assumes more, verification shows whether that matters.
  Model raise_for_all_sizes(const Graph& core, Lower lowering) {
    const auto general =
        target_.holds_any_size && !options_.batch ? lower_for_all_sizes(source_, lowering) : std::nullopt;
    if (!general) return raise(core);
    try {
      Model raised = raise(general->graph);
      general->restore_symbols(raised.graph);
      return raised;
    } catch (const Error& error) {
      if (const Status status = status_of(error.diagnostics); status == Status::bug || status == Status::different)
        throw;
      return raise(core);
    }
  }

  void warn_of_lost_pixels(const Model& raised) {
    const auto stated = [](const Model& model) {
      PixelConvention pixels = stored_pixels(model.metadata);
      pixels.range = pixels.range.value_or(std::pair(0.0, 1.0));
      return pixels;
    };
    const PixelConvention wanted = stored_pixels(source_.metadata);
    if (stated(source_) != stated(raised))
      warn(code::unsupported,
           fmt::format("the result cannot say how it takes pixels, so whoever runs it must see to {}",
                       fmt::join(std::views::values(as_onnx_metadata(wanted)), " and ")));
  }

  // The samples that the user gives may be as many as the old batch, the new one, or neither.
  void read_samples(const Graph& any_batch) {
    if (verify_.skip) return;
    const Model model{.format = source_.format,
                      .graph = {.inputs = any_batch.inputs},
                      .metadata = source_.metadata,
                      .optional_inputs = source_.optional_inputs,
                      .aliases = source_.aliases};
    if (!model.optional_inputs.empty()) defaults_ = read_inputs(model, {});
    samples_ = verify_.inputs.files.empty() ? defaults_ : read_inputs(model, verify_.inputs);
  }

  [[nodiscard]] bool takes_wanted_batch(const Graph& core) const {
    return options_.batch != ConvertOptions::any_batch && takes_batch(core, *options_.batch);
  }

  [[nodiscard]] Rebatched freed(const Graph& core) const {
    return free_batch(core, optional_input_names(source_), source_.is_reshaped);
  }

  [[nodiscard]] Graph with_batch(const Graph& core) const {
    return options_.batch == ConvertOptions::any_batch ? core : fix_batch(core, *options_.batch);
  }

  Graph rebatch(const Graph& core) {
    if (takes_wanted_batch(core)) {
      read_samples(core);
      return with_batch(core);
    }
    const Rebatched any = freed(core);
    read_samples(any.graph);
    if (!verify_.skip) hold_against_single_runs(core, any);
    if (options_.batch == ConvertOptions::any_batch) freed_.insert(batch_symbol(any.graph)->text());
    return with_batch(any.graph);
  }

  // Random samples are tried in any case, since copies of one sample would not show that they mix.
  void hold_against_single_runs(const Graph& core, const Rebatched& freed) const {
    const auto verify_on = [&](const GivenInputs& given) {
      const Verdict verdict =
          verify_batch(core, freed, given, verify_.inputs.seed, verify_.tolerance, conversion_effort);
      if (!verdict.differs()) return verdict;
      const Diagnostic& found = verdict.differences[0];
      throw Error({{Severity::error, code::unsupported,
                    fmt::format("the batch cannot be freed: {}, {}", verdict.basis, found.message), found.origin}});
    };
    const Verdict on_probes = verify_on(defaults_);
    expect_verified(verify_.inputs.files.empty() ? on_probes : verify_on(samples_));
  }

  // A rebatched graph has been held against the source, and stands in for it on the inputs that only it can take.
  // So does a quantized graph, whose loss has been measured.
  Verdict run_beside_source(const Path& written) {
    const bool stands_in = quantized_ || (rebatched_ && (options_.batch || verify_.inputs.files.empty()));
    const Graph& meant = !stands_in ? lowered_.graph : (quantized_ ? *quantized_ : *rebatched_);
    const auto images = options_.has_channels_last ? std::optional(turned(meant)) : std::nullopt;
    std::optional<Subject> source;
    try {
      stands_in || images
          ? source.emplace(with_evaluations(images ? images->graph : meant, source_.evaluations), RunOptions())
          : source.emplace(source_, lowered_, RunOptions());
    } catch (const Error& error) {
      return {.obstacle = error.diagnostics.front()};
    }
    GivenInputs given =
        stands_in && rebatched_ ? fitted_to_batch(*rebatched_, samples_) : read_inputs(source_, verify_.inputs);
    if (sample_set_.given_count > 0) given = listed<std::optional<Datum>>(sample_set_.runs[0]);
    for (const int64_t k : images ? images->inputs : Ints())
      if (k < std::ssize(given) && given[k]) given[k] = given[k]->tensor().transposed({0, 2, 3, 1});
    return verify_file({written, target_, interface_, verify_.judge}, *source, source_, given, verify_.inputs.seed,
                       verify_.tolerance);
  }

  void verify(const Path& written, bool is_copy) {
    const Verdict verdict = run_beside_source(written);
    std::set<std::string> pinned;
    std::ranges::set_intersection(freed_, verdict.pinned_symbols, std::inserter(pinned, pinned.end()));
    refuse_pinned(pinned, lowered_.graph);
    // Nodes that are the same may still not take the axes that have been freed.
    if (verdict.obstacle && is_copy && verify_.judge.empty() && freed_.empty() && is_faithful_copy(written, source_)) {
      result_.basis = "by its nodes and weights, which are the source's";
      return;
    }
    expect_verified(verdict);
    result_.basis = verdict.basis;
    result_.largest_error = verdict.largest_error();
  }

  const Model& source_;
  const Format& format_;
  const Format::Writing& target_;
  ConvertOptions options_;
  VerifyOptions verify_;
  WriteOptions storage_;
  Translation lowered_;
  /// The symbols that the user has asked to be free.
  std::set<std::string> freed_;
  std::optional<Graph> rebatched_, quantized_;
  SampleSet sample_set_;
  GivenInputs defaults_, samples_;
  /// The inputs and outputs of what was raised.
  Graph interface_;
  int64_t written_nodes_ = 0;
  Conversion result_;
};

/// Makes plain inputs or plain weights of the variables. Returns a warning if that loses what they hold.
Diagnostics settle_variables(Model& model, const Format& format, const ConvertOptions& options) {
  const Texts names = optional_input_names(model);
  // A copy keeps them, and is verified on all that they may hold.
  const bool are_kept = options.state == State::carried || asks_for_a_copy(model, format, options);
  if (are_kept && format.writing.holds_defaults) return {};
  if (are_kept) expose_optional_inputs(model, names);
  model.optional_inputs.clear();
  if (are_kept || options.state) return {};
  return {{Severity::warning, code::unsupported,
           fmt::format("the model keeps {} from one run to the next, but each run of the result starts afresh; "
                       "for a stream, --state carried makes inputs and outputs of them",
                       names)}};
}

/// Makes plain weights of the optional inputs that cannot stay, and exposes the others. Returns a warning if any is
/// lost.
Diagnostics settle_optional_inputs(Model& model, const Format::Writing& target, const ConvertOptions& options) {
  Texts frozen;
  std::erase_if(model.optional_inputs, [&](const OptionalInput& input) {
    // Whole numbers are shapes and bounds, which changing the batch must be free to mend.
    const bool stays = target.holds_defaults && (!options.batch || !is_integer(input.type.dtype));
    if (!stays) frozen.push_back(input.weight.name());
    return !stays || options.freezes_defaults;
  });
  expose_optional_inputs(model, optional_input_names(model));
  if (frozen.empty() || options.freezes_defaults) return {};
  const std::string more = frozen.size() > 1 ? fmt::format(" and {} more", frozen.size() - 1) : "";
  return {{Severity::warning, code::unsupported,
           fmt::format("the optional input \"{}\"{} can no longer be given, because {}", frozen[0], more,
                       target.holds_defaults ? "--batch may have to change it" : "the format has no defaults")}};
}

}  // namespace

Conversion jobs::convert(const Context& context, const Path& path, LoadOptions loading, const Path& output,
                         const ConvertOptions& options, const VerifyOptions& verify) {
  const ContextScope scope(context);
  page::check_target(options.page);
  if (!options.page.empty() && !options.quantizing.kind)
    fail(code::usage, "--html goes with --quantize; dump --style html draws any model");
  const auto write_page = [&](const Path& written) {
    if (options.page.empty()) return;
    jobs::diff(context, {.a = {path, loading.reading.params},
                         .b = {written},
                         .loading = {.shapes = loading.shapes, .symbols = loading.symbols},
                         .comparing = {.inputs = verify.inputs, .ignored = {"interface", "structure", "weights"}},
                         .page = options.page});
  };
  loading.gives_state = options.state == State::carried;
  Model source = load_only_model(path, loading);
  const Format& format = format_writing(extension_for(options, output), output.native());
  if (options.external_data && !format.writing.holds_external_data) fail(code::usage, "--external-data is for ONNX");
  source.has_external_data = options.external_data.value_or(source.has_external_data);
  rename_values(source, options.renamings);
  Diagnostics warnings = variables_of(source).empty() ? Diagnostics() : settle_variables(source, format, options);
  if (const auto losses = format_named(source.format).lost_in_rewriting;
      losses != nullptr && !asks_for_a_copy(source, format, options))
    for (const std::string& loss : losses(source, loading.reading))
      warnings.emplace_back(Severity::warning, code::unsupported, loss);
  warnings = concat(warnings, settle_optional_inputs(source, format.writing, options));
  expect_options_to_apply(source, verify.inputs);
  const ReadWatch watch([&](const Path& input) { protect_input(input, output); });
  // Inputs that nothing verifies are not read, and are the user's data all the same.
  for (const std::string& text : verify.inputs.files) ReadWatch::notify(parse_setting(source, text).source);
  try {
    Conversion result = Converter(source, format, options, verify, loading.shapes).write(output, write_page);
    result.diagnostics = concat(warnings, result.diagnostics);
    return result;
  } catch (Error& error) {
    if (Diagnostic& fault = error.diagnostics.back();
        !source.optional_inputs.empty() && fault.code.status == Status::unsupported)
      fault.note = "inputs that have a default stay inputs; --freeze-defaults makes them constants";
    throw;
  }
}

}  // namespace nncv
