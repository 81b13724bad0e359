#include "cli/loss_report.h"

#include "cli/command.h"

namespace nncv::cli {
namespace {

std::string file_size_text(int64_t bytes) {
  constexpr double kilo = 1e3, mega = 1e6;
  const auto size = static_cast<double>(bytes);
  return size < mega ? fmt::format("{:.1f} kB", size / kilo) : fmt::format("{:.1f} MB", size / mega);
}

std::string samples_text(const QuantizeReport& report) {
  if (report.given == 0) return fmt::format("measured on {} made-up inputs; -i gives real ones", report.measured);
  if (report.calibrated == 0) return fmt::format("measured on {} of {} samples", report.measured, report.given);
  const std::string calibration = fmt::format("calibrated on {} of {} samples", report.calibrated, report.given);
  if (report.held_out == 0) return calibration + ", and measured on the same, which flatters it";
  const int64_t seen = report.measured - report.held_out;
  return fmt::format("{}, and measured on {} others{}", calibration, report.held_out,
                     seen > 0 ? fmt::format(" and {} of those", seen) : "");
}

}  // namespace

std::string describe_loss(quantizing::Kind kind, const QuantizeReport& report) {
  std::string text = fmt::format(
      "{}, lossy; {}, {:.0f}% of the source's {}\n  {}\n", scheme_of(kind).name, file_size_text(report.result_bytes),
      100.0 * static_cast<double>(report.result_bytes) / static_cast<double>(report.source_bytes),
      file_size_text(report.source_bytes), samples_text(report));

  // A decoder has an output for each part of its cache.
  constexpr int64_t most_shown = 8;
  const auto line_for = [](const Fidelity& figures) {
    const auto top1 = figures.top1_agreement.transform(
        [](double share) { return fmt::format(", top-1 agreement {:.1f}%", 100 * share); });
    return fmt::format("{}: SNR {:.1f} dB{}\n", one_line(figures.tensor), figures.snr, top1.value_or(""));
  };
  const int64_t shown = std::ssize(report.figures) > most_shown ? 1 : most_shown;
  for (const Fidelity& figures : first(report.figures, shown)) text += "  " + line_for(figures);
  if (const auto rest = drop(report.figures, shown); !rest.empty())
    text += fmt::format("  the worst of {} more outputs is {}", rest.size(),
                        line_for(std::ranges::min(rest, {}, &Fidelity::snr)));

  if (!report.left.empty())
    text += fmt::format("  left in float32, {} of {} layers:\n", report.left.size(), report.layer_count);
  for (const auto& [origin, reason] : report.left)
    text += fmt::format("    {} \"{}\": {}\n", one_line(origin.op), one_line(origin.node), reason);
  return text;
}

}  // namespace nncv::cli
