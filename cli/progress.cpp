#include "cli/progress.h"

#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>

namespace nncv::cli {

struct Progress::Bar {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds pause{200};

  std::string what;
  Clock::time_point start = Clock::now(), next = start + pause;
  bool is_shown = false;
  indicators::ProgressBar drawing{indicators::option::BarWidth(20), indicators::option::ShowPercentage(true),
                                  indicators::option::ShowRemainingTime(true), indicators::option::Stream(std::cerr)};
};

Progress::Progress(const Console& console) {
  if (&console.err == &std::cerr && isatty(STDERR_FILENO) != 0) bar_ = std::make_unique<Bar>();
}

Progress::~Progress() {
  if (bar_ && bar_->is_shown) std::cerr << "\r\x1b[K" << std::flush;
}

void Progress::show(std::string_view what, int64_t count, std::optional<double> share) {
  if (!bar_) return;
  const auto now = Bar::Clock::now();
  if (const std::string before = std::exchange(bar_->what, what); !before.empty() && before != what) bar_->start = now;
  if (now < bar_->next || now == bar_->start) return;
  bar_->next = now + Bar::pause;
  bar_->is_shown = true;

  const double rate = static_cast<double>(count) / std::chrono::duration<double>(now - bar_->start).count();
  const std::string text = fmt::format("{} {}, {:.0f}/s", count, what, rate);
  if (!share) {
    std::cerr << "\r\x1b[K" << text << std::flush;
    return;
  }
  bar_->drawing.set_option(indicators::option::PostfixText(text));
  bar_->drawing.set_progress(std::min<size_t>(*share * 100, 99));  // At 100, the bar would end its line.
}

}  // namespace nncv::cli
