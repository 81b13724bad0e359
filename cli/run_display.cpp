#include "cli/run_display.h"

#include <unistd.h>

#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>

#include "formats/text/listing.h"

namespace nncv::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Appears only once a run has taken a while, and leaves nothing behind.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (is_shown_) std::cerr << "\r\x1b[K" << std::flush;
  }

  void show(int64_t records, std::optional<double> share) {
    const Clock::time_point now = Clock::now();
    if (now < next_) return;
    next_ = now + pause;
    is_shown_ = true;
    const double rate = static_cast<double>(records) / std::chrono::duration<double>(now - start_).count();
    const std::string count = fmt::format("{} records, {:.0f}/s", records, rate);
    if (!share) {
      std::cerr << "\r\x1b[K" << count << std::flush;
      return;
    }
    bar_.set_option(indicators::option::PostfixText(count));
    bar_.set_progress(std::min<size_t>(*share * 100, 99));  // At 100, the bar would end its line.
  }

 private:
  static constexpr std::chrono::milliseconds pause{200};

  Clock::time_point start_ = Clock::now(), next_ = start_ + pause;
  bool is_shown_ = false;
  indicators::ProgressBar bar_{indicators::option::BarWidth(20), indicators::option::ShowPercentage(true),
                               indicators::option::ShowRemainingTime(true), indicators::option::Stream(std::cerr)};
};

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
  const bool has_terminal = &console.err == &std::cerr && isatty(STDERR_FILENO) != 0;
  const auto progress = std::make_shared<std::optional<Progress>>();
  if (has_terminal) progress->emplace();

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
            if (*progress) (*progress)->show(records, share);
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
