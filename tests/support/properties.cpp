#include "tests/support/properties.h"

#include <rapidcheck/detail/TestListenerAdapter.h>

namespace nncv::test {

testing::AssertionResult holds_for_all(int cases, const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  // RapidCheck starts with small ranges, in which every choice is the first.
  const auto at_full_size = rc::gen::resize(rc::kNominalSize, rc::detail::toProperty([&] { property(); }));
  rc::detail::TestListenerAdapter listener;
  const rc::detail::TestResult result = rc::detail::checkProperty(at_full_size, {}, parameters, listener);
  if (result.is<rc::detail::SuccessResult>()) return testing::AssertionSuccess();
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  return testing::AssertionFailure() << message.str();
}

}  // namespace nncv::test
