#include "cli/run_display.h"

#include <unistd.h>

#include <iostream>

#include "cli/progress.h"
#include "formats/text/listing.h"

namespace nncv::cli {
namespace {

// A single row of scores is nearly always a classifier's answer, so its winner is named.
std::string describe(const Datum& datum) {
  if (!datum.is<Tensor>()) return std::string(datum.description()) + "; --json shows it";
  constexpr int64_t most_shown = 16;
  const Tensor& tensor = datum.tensor();
  std::string text = fmt::format("{} = {}", type_of(tensor), preview(tensor, most_shown));
  if (is_float(tensor.dtype()) && tensor.count() > 1 && std::ranges::contains(tensor.extents(), tensor.count())) {
    const Reals scores = tensor.reals();
    const auto best = std::ranges::max_element(scores);
    text += fmt::format("\n  largest: {:.6g} at index {}", *best, best - scores.begin());
  }
  return text;
}

void print_ranking(const Console& console, const Ranking& ranking) {
  const int64_t samples = ranking.indices.extents()[0], top = ranking.indices.extents()[1];
  const Ints indices = ranking.indices.integers();
  const Reals scores = ranking.scores.reals();
  const Texts labels = ranking.labels ? ranking.labels->values<std::string>() : Texts();
  for (int64_t k = 0; k < std::ssize(indices); ++k) {
    if (k % top == 0)
      console.print(samples > 1 ? fmt::format("{}[{}]:\n", ranking.output, k / top) : ranking.output + ":\n");
    console.print(
        fmt::format("{:>14.6g}  {:>5}{}\n", scores[k], indices[k], labels.empty() ? "" : "  " + one_line(labels[k])));
  }
}

}  // namespace

RunListener console_listener(const Console& console) {
  const bool prints_to_terminal = &console.out == &std::cout && isatty(STDOUT_FILENO) != 0;
  const auto progress = std::make_shared<std::optional<Progress>>(console);

  const auto print = [&console, prints_to_terminal, progress](std::string_view lines) {
    if (prints_to_terminal) {
      progress->reset();
      console.print(lines);
    } else {
      console.out << lines;
    }
    if (!console.out.flush()) fail(code::file_access, "cannot write to the standard output");
  };
  return {print, [progress](int64_t records, std::optional<double> share) {
            if (*progress) (*progress)->show("records", records, share);
          }};
}

void print_report(const Console& console, const Path& subject, const RunReport& report) {
  console.report(subject, report.warnings);
  for (const auto& [name, datum] : report.outputs) console.print(fmt::format("{}: {}\n", name, describe(datum)));
  if (!report.tokens.empty()) console.print(fmt::format("{}\n", fmt::join(report.tokens, ",")));
  for (const Ranking& ranking : report.rankings) print_ranking(console, ranking);
  if (report.largest_error) {
    // A table on the standard output must stay one.
    (report.has_printed_table ? console.err : console.out)
        << fmt::format("the outputs match; the largest difference is {:.3g}\n", *report.largest_error);
  }
}

}  // namespace nncv::cli
