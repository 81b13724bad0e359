#include "jobs/run.h"

#include "formats/records/table_target.h"
#include "formats/tensors/tensor_files.h"
#include "graph/base/context.h"
#include "inputs/arrays.h"
#include "inputs/inputs.h"
#include "inputs/runnable.h"
#include "inputs/settings.h"
#include "jobs/prepare.h"
#include "jobs/records/expectation.h"
#include "jobs/records/stream.h"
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
    const Selection& selection = request_.selection;
    if (selection.shard || !selection.keep.empty() || selection.batch > 0)
      fail(code::usage,
           "--shard, --keep and --batch need one -i that gives records: CSV, JSON Lines or a folder of images");
    const auto [graph, inputs] = prepare_run(model_, request_.inputs);
    const bool makes_table = format_ || request_.out == "-";
    prepare(graph, makes_table);
    const Rerun rerun = reruns_of(graph, inputs, request_.device);
    const Data outputs = Session(graph, request_.device).run(inputs);

    if (makes_table) {
      TableTarget table(request_.out, ResultWriter(format_.value_or(RecordFormat::csv)), listener_.print);
      write(table, {by_sample(graph, inputs, outputs)});
      table.commit();
    } else if (request_.ranks.is_wanted()) {
      report_.rankings =
          Ranker(request_.ranks, top_on_screen, model_.metadata).rank(by_sample(graph, inputs, outputs).fields);
    } else if (request_.out.empty() && request_.expected.empty()) {
      for (size_t k = 0; k < outputs.size(); ++k) report_.outputs.emplace_back(graph.outputs[k].name(), outputs[k]);
    }
    if (writes_tensors_) write_tensor_files(request_.out, graph.outputs, outputs);
    if (expected_)
      report_.largest_error =
          expect_matches(graph.outputs, compare_earned(outputs, *expected_, request_.tolerance, {rerun}));
    return report_;
  }

  /// `others` has the settings that give all records the same inputs.
  RunReport run_records(const InputSetting& source, const InputOptions& others) {
    const std::optional<Graph> graph = lower_with_free_sizes(model_);
    const bool goes_nowhere_else = request_.out.empty() && (request_.expected.empty() || request_.ranks.is_wanted());
    const bool makes_table = format_ || request_.out == "-" || goes_nowhere_else;
    if (!makes_table && (request_.ranks.is_wanted() || !request_.selection.keep.empty()))
      fail(code::usage, "--top, --labels and --keep are for results in CSV or JSON Lines");
    prepare(graph ? *graph : model_.graph, makes_table);

    Context::current().draws.seed(others.seed);
    const auto given = read_given(model_, others);
    SampleReader reader({model_, model_.graph.inputs, fed_inputs(source, given)}, source.source, others,
                        request_.selection);
    RecordRunner runner(model_, graph, given, request_.device);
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
    if (table && graph && count == 0) write_header(*table, *graph, reader.uses_aliases());
    if (table) table->commit();
    report_.warnings = reader.warnings();
    if (needs_tensors()) finish_collected(expectation);
    return report_;
  }

 private:
  static std::optional<RecordFormat> stated_format(const RunRequest& request) {
    const auto by_name = record_format_of(request.out),
               by_flag = record_format_of("results." + (request.json ? "jsonl" : request.format));
    if (by_flag && (is_tensor_file_name(request.out) || by_name.value_or(*by_flag) != by_flag))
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

  // What can be wrong is found before the model runs.
  void prepare(const Graph& graph, bool makes_table) {
    writes_tensors_ = !makes_table && !request_.out.empty();
    report_.has_printed_table = makes_table && (request_.out.empty() || request_.out == "-");
    if (writes_tensors_) check_tensor_target(request_.out, graph.outputs);
    if (!request_.expected.empty()) expected_ = read_expected(model_, graph.outputs, request_.expected);
  }

  void write(TableTarget& table, std::vector<Results> results) {
    if (request_.ranks.is_wanted())
      for (Results& some : results) some.fields = ranker_.replace_scores(some.fields);
    table.write(results);
  }

  void use_aliases(Results& results) const {
    for (size_t k = 0; k < results.fields.size(); ++k)
      results.fields[k].name = names_of(model_, model_.graph.outputs[k]).back();
  }

  // A table with no rows still has its columns, as far as the graph tells them.
  void write_header(TableTarget& table, const Graph& graph, bool with_aliases) {
    Results none;
    for (const Value& output : graph.outputs) {
      if (!has_axes(output) || !is_fixed(drop(output.shape(), 1))) return;
      none.fields.emplace_back(output.name(), Tensor(output.dtype(), to_extents(replaced(output.shape(), 0, 0))));
    }
    if (with_aliases) use_aliases(none);
    write(table, {none});
  }

  [[nodiscard]] bool needs_tensors() const { return writes_tensors_ || expected_; }

  void collect(const Results& results) {
    collected_.resize(results.fields.size());
    for (size_t k = 0; k < collected_.size() && needs_tensors(); ++k) collected_[k].push_back(results.fields[k].values);
  }

  void finish_collected(const Expectation& expectation) {
    if (collected_.empty()) fail(code::bad_input, "there are no records, so the outputs have no shape");
    Values values;
    Data data;
    for (size_t k = 0; k < collected_.size(); ++k) {
      const std::string& name = model_.graph.outputs[k].name();
      values.emplace_back(name, type_of(data.emplace_back(concatenated(collected_[k], name)).tensor()));
    }
    if (writes_tensors_) write_tensor_files(request_.out, values, data);
    if (expected_) report_.largest_error = expect_matches(values, expectation.comparisons(data));
  }

  const Model& model_;
  const RunRequest& request_;
  const RunListener& listener_;
  std::optional<RecordFormat> format_;
  Ranker ranker_{request_.ranks, top_in_tables, model_.metadata};
  bool writes_tensors_ = false;
  std::optional<Data> expected_;
  /// For each output, its values for all records so far.
  std::vector<std::vector<Tensor>> collected_;
  RunReport report_;
};

RunReport run_model(const Model& model, const RunRequest& request, const RunListener& listener) {
  const bool writes_files = !request.out.empty() && request.out != "-";
  const auto written = writes_files ? written_files(request.out, model.graph.outputs) : std::vector<Path>{};
  const ReadWatch watch([&](const Path& input) {
    for (const Path& output : written) protect_input(input, output);
  });
  for (const std::string& file : model.files) ReadWatch::notify(file);

  using enum InputSetting::Kind;
  const auto settings =
      mapped(request.inputs.files, [&](const std::string& text) { return parse_setting(model, text); });
  const auto source_count = std::ranges::count(settings, records, &InputSetting::kind);

  Job job(model, request, listener);
  if (source_count != 1 || request.inputs.random) return job.run_once();
  const auto source = std::ranges::find(settings, records, &InputSetting::kind);
  InputOptions others = request.inputs;
  others.files = erased(others.files, source - settings.begin());
  return job.run_records(*source, others);
}

}  // namespace

RunReport jobs::run(const Context& context, const Path& path, const LoadOptions& loading, const RunRequest& request,
                    const RunListener& listener) {
  const ContextScope scope(context);
  const Model model = load_only_model(path, loading, request.inputs);
  RunReport report;
  listener.around(model, [&] { report = run_model(model, request, listener); });
  return report;
}

}  // namespace nncv
