// Ends the output with how many tests were skipped, and why, so that a green run shows what it did not try.
#include <gmock/gmock.h>

#include <iostream>

#include "tests/support/support.h"

namespace nncv::test {
namespace {

// The first line of what was given to GTEST_SKIP.
std::string reason_for_skipping(const testing::TestResult& result) {
  for (int k = 0; k < result.total_part_count(); ++k) {
    const testing::TestPartResult& part = result.GetTestPartResult(k);
    const std::string_view message = part.message();
    if (part.skipped() && !message.empty()) return std::string(message.substr(0, message.find('\n')));
  }
  return "no reason is given";
}

class SkipSummary : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Skipped()) ++counts_[reason_for_skipping(*test.result())];
  }

  void OnTestProgramEnd(const testing::UnitTest&) override {
    if (!counts_.empty()) std::cout << "Skipped tests, by reason:\n";
    for (const auto& [reason, count] : counts_) std::cout << fmt::format("{:6}  {}\n", count, reason);
  }

  std::map<std::string, int> counts_;
};

// GoogleTest's own main runs the tests, and its list of listeners owns this one.
[[maybe_unused]] const bool is_skip_summary_added = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new SkipSummary);
  return true;
}();

}  // namespace
}  // namespace nncv::test
