#include "jobs/run.h"

#include "converters/optional_inputs.h"
#include "converters/variables.h"
#include "formats/records/table_target.h"
#include "formats/tensors/tensor_files.h"
#include "graph/base/context.h"
#include "inputs/arrays.h"
#include "inputs/inputs.h"
#include "inputs/runnable.h"
#include "inputs/settings.h"
#include "inputs/sound.h"
#include "jobs/prepare.h"
#include "jobs/records/expectation.h"
#include "jobs/records/stream.h"
#include "jobs/result_file.h"
#include "passes/batch/batch_trace.h"
#include "validators/noise.h"

namespace nncv {
namespace {

// A person likes to see the runners-up, and a table is easiest to use with one answer in each row.
constexpr int top_on_screen = 5, top_in_tables = 1;

class Job {
 public:
  Job(const Model& model, const RunRequest& request, const RunListener& listener)
      : model_(model), request_(request), listener_(listener), format_(stated_format(request)) {}

  RunReport run_once() {
    expect_no_options_for_records();
    const auto [graph, inputs] = prepare_run(model_, request_.inputs);
    prepare(graph.outputs, asks_for_table());
    const Rerun rerun = reruns_of(graph, inputs, request_.device);
    const Data outputs = Session(graph, request_.device).run(inputs);

    if (asks_for_table()) {
      write_alone(by_sample(graph, inputs, outputs));
    } else if (request_.ranks.is_wanted()) {
      report_.rankings =
          Ranker(request_.ranks, top_on_screen, model_.metadata).rank(by_sample(graph, inputs, outputs).fields);
    } else if (request_.out.empty() && request_.expected.empty()) {
      for (size_t k = 0; k < outputs.size(); ++k) report_.outputs.emplace_back(graph.outputs[k].name(), outputs[k]);
    }
    if (file_) file_->write(graph.outputs, outputs);
    if (expected_)
      report_.largest_error =
          expect_matches(graph.outputs, compare_earned(outputs, *expected_, request_.tolerance, {rerun}));
    return report_;
  }

  RunReport run_decoder() {
    expect_no_options_for_records();
    if (request_.ranks.is_wanted()) fail(code::usage, "--top and --labels do not go with --generate");
    const Value ids("ids", {DType::int64, Shape{1, Dim::unknown()}});
    prepare({ids}, asks_for_table());
    const auto on_step = [&](int64_t count) {
      listener_.progress(count, static_cast<double>(count) / request_.generating.count);
    };
    const Ints tokens = generate(model_, request_.inputs, request_.generating, request_.device, on_step);

    const Tensor row = Tensor::list(tokens).reshaped({1, std::ssize(tokens)});
    if (asks_for_table()) write_alone({1, {}, {{ids.name(), row}}});
    if (file_) file_->write({ids}, {row});
    if (expected_) report_.largest_error = expect_matches({ids}, {compare(row, expected_->front(), {})});
    if (!asks_for_table() && !file_ && !expected_) report_.tokens = tokens;
    return report_;
  }

  /// `others` has the settings that give all records the same inputs.
  RunReport run_records(const InputSetting& source, const InputOptions& others) {
    const std::optional<Graph> graph = lower_with_free_sizes(model_);
    const bool goes_nowhere_else = request_.out.empty() && (request_.expected.empty() || request_.ranks.is_wanted());
    const bool makes_table = asks_for_table() || goes_nowhere_else;
    if (!makes_table && (request_.ranks.is_wanted() || !request_.selection.keep.empty()))
      fail(code::usage, "--top, --labels and --keep are for results in CSV or JSON Lines");
    if (request_.selection.shard && !state_.is_empty())
      fail(code::usage, "state that is carried needs every record, so it excludes --shard");
    const Graph& ports = graph ? *graph : model_.graph;
    const Values outputs = picked(ports.outputs, state_.shown());
    prepare(outputs, makes_table);

    Context::current().draws.seed(others.seed);
    GivenInputs given = read_given(model_, others);
    state_.start(given, ports);
    SampleReader reader({model_, model_.graph.inputs, fed_inputs(source, given)}, source.source, others,
                        request_.selection);
    if (is_sound_file_name(source.source)) expect_stated_rate(model_, given, source.source);
    RecordRunner runner(model_, graph, given, state_, request_.device);
    std::optional<TableTarget> table;
    const ResultWriter writer(format_.value_or(reader.schema().format), reader.kept_names(), reader.schema().decimal);
    if (makes_table) table.emplace(request_.out, writer, listener_.print);

    int64_t count = 0;
    const auto sink = [&](std::vector<Results> results, std::optional<double> share) {
      for (Results& some : results) {
        count += some.count;
        collect(some);
        if (reader.uses_aliases()) use_aliases(some);
      }
      if (table) write(*table, std::move(results));
      listener_.progress(count, share);
    };
    Expectation expectation(expected_.value_or(Data()), request_.tolerance);
    stream_records(reader, runner, request_.selection.batch, sink,
                   expected_ ? std::bind_front(&Expectation::judge, &expectation) : ResultJudge());
    if (table && graph && count == 0) write_header(*table, outputs, reader.uses_aliases());
    if (table) table->commit();
    report_.warnings = reader.warnings();
    if (needs_tensors()) finish_collected(expectation);
    return report_;
  }

 private:
  static std::optional<RecordFormat> stated_format(const RunRequest& request) {
    const auto by_name = record_format_of(request.out),
               by_flag = record_format_of("results." + (request.json ? "jsonl" : request.format));
    if (by_flag &&
        (is_tensor_file_name(request.out) || is_media_file_name(request.out) || by_name.value_or(*by_flag) != by_flag))
      fail(code::usage, "the name {} calls for another format than the one asked for", request.out);
    return by_flag ? by_flag : by_name;
  }

  static Results by_sample(const Graph& graph, const Data& inputs, const Data& outputs) {
    const auto lead = std::ranges::find_if(
        inputs, [](const Datum& input) { return input.is<Tensor>() && input.tensor().rank() > 0; });
    const int64_t size = lead == inputs.end() ? 1 : lead->tensor().extents()[0];
    if (auto fields = fields_of_batch(graph.outputs, outputs, size)) return {size, {}, std::move(*fields)};
    return {1, {}, fields_of_record(graph.outputs, outputs, size == 1 ? 1 : 0)};
  }

  [[nodiscard]] Ints fed_inputs(const InputSetting& source, const GivenInputs& given) const {
    Ints open = open_inputs(given);
    if (source.input && open != Ints{*source.input})
      fail(code::usage, "the records feed \"{}\", so -i must give every other input, and only those",
           model_.graph.inputs[*source.input].name());
    return open;
  }

  [[nodiscard]] bool asks_for_table() const { return format_ || request_.out == "-"; }

  void expect_no_options_for_records() const {
    const Selection& selection = request_.selection;
    if (selection.shard || !selection.keep.empty() || selection.batch > 0 || !state_.is_empty())
      fail(code::usage,
           "--shard, --keep, --batch and --carry need one -i that gives records: CSV, JSON Lines, a folder of images, "
           "or sound with --frame");
  }

  // What can be wrong is found before the model runs.
  void prepare(const Values& outputs, bool makes_table) {
    report_.has_printed_table = makes_table && (request_.out.empty() || request_.out == "-");
    if (!makes_table && !request_.out.empty()) file_.emplace(model_, request_, outputs);
    if (!request_.expected.empty()) expected_ = read_expected(model_, outputs, request_.expected);
  }

  void write_alone(Results results) {
    TableTarget table(request_.out, ResultWriter(format_.value_or(RecordFormat::csv)), listener_.print);
    write(table, {std::move(results)});
    table.commit();
  }

  void write(TableTarget& table, std::vector<Results> results) {
    if (request_.ranks.is_wanted())
      for (Results& some : results) some.fields = ranker_.replace_scores(some.fields);
    table.write(results);
  }

  void use_aliases(Results& results) const {
    for (size_t k = 0; k < results.fields.size(); ++k)
      results.fields[k].name = names_of(model_, model_.graph.outputs[state_.shown()[k]]).back();
  }

  // A table with no rows still has its columns, as far as the graph tells them.
  void write_header(TableTarget& table, const Values& outputs, bool with_aliases) {
    Results none;
    for (const Value& output : outputs) {
      if (!has_axes(output) || !is_fixed(drop(output.shape(), 1))) return;
      none.fields.emplace_back(output.name(), Tensor(output.dtype(), to_extents(replaced(output.shape(), 0, 0))));
    }
    if (with_aliases) use_aliases(none);
    write(table, {none});
  }

  [[nodiscard]] bool needs_tensors() const { return file_ || expected_; }

  void collect(const Results& results) {
    collected_.resize(results.fields.size());
    for (size_t k = 0; k < collected_.size() && needs_tensors(); ++k) collected_[k].push_back(results.fields[k].values);
  }

  void finish_collected(const Expectation& expectation) {
    if (collected_.empty()) fail(code::bad_input, "there are no records, so the outputs have no shape");
    Values values;
    Data data;
    for (size_t k = 0; k < collected_.size(); ++k) {
      const std::string& name = model_.graph.outputs[state_.shown()[k]].name();
      values.emplace_back(name, type_of(data.emplace_back(concatenated(collected_[k], name)).tensor()));
    }
    if (file_) file_->write_records(values, data);
    if (expected_) report_.largest_error = expect_matches(values, expectation.comparisons(data));
  }

  const Model& model_;
  const RunRequest& request_;
  const RunListener& listener_;
  std::optional<RecordFormat> format_;
  Ranker ranker_{request_.ranks, top_in_tables, model_.metadata};
  CarriedState state_{model_, request_.carries};
  std::optional<ResultFile> file_;
  std::optional<Data> expected_;
  /// For each output, its values for all records so far.
  std::vector<std::vector<Tensor>> collected_;
  RunReport report_;
};

bool runs_over_records(const std::vector<InputSetting>& settings, const InputOptions& inputs) {
  return !inputs.random && std::ranges::count(settings, InputSetting::Kind::records, &InputSetting::kind) == 1;
}

RunReport run_model(const Model& model, const RunRequest& request, const RunListener& listener) {
  const bool writes_files = !request.out.empty() && request.out != "-";
  const auto written = writes_files ? written_files(request.out, model.graph.outputs) : std::vector<Path>{};
  const ReadWatch watch([&](const Path& input) {
    for (const Path& output : written) protect_input(input, output);
  });
  for (const std::string& file : model.files) ReadWatch::notify(file);

  using enum InputSetting::Kind;
  const std::vector<InputSetting> settings = settings_of(model, request.inputs);

  Job job(model, request, listener);
  if (request.generating.count > 0) return job.run_decoder();
  if (!runs_over_records(settings, request.inputs)) return job.run_once();
  const auto source = std::ranges::find(settings, records, &InputSetting::kind);
  InputOptions others = request.inputs;
  others.files = erased(others.files, source - settings.begin());
  return job.run_records(*source, others);
}

}  // namespace

RunReport jobs::run(const Context& context, const Path& path, LoadOptions loading, RunRequest request,
                    const RunListener& listener) {
  const ContextScope scope(context);
  if (!request.generating.end_tokens.empty() && request.generating.count == 0)
    fail(code::usage, "--end-token needs --generate");
  for (const Carry& carry : request.carries)
    if (!loading.outputs.empty() && !std::ranges::contains(loading.outputs, carry.output))
      loading.outputs.push_back(carry.output);
  Model model = load_only_model(path, loading, request.inputs);
  if (request.state != State::fresh && !variables_of(model).empty() &&
      runs_over_records(settings_of(model, request.inputs), request.inputs)) {
    loading.gives_state = true;
    model = load_only_model(path, loading, request.inputs);
    for (const auto& [input, next] : variables_of(model))
      if (!std::ranges::contains(request.carries, input, &Carry::input)) request.carries.emplace_back(next, input);
  }
  expose_optional_inputs(model, mapped(request.carries, &Carry::input));
  RunReport report;
  listener.around(model, [&] { report = run_model(model, request, listener); });
  return report;
}

}  // namespace nncv
