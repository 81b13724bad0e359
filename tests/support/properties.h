#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace nncv::test {

/// Tries a RapidCheck property on a number of random cases, which are the same in every run.
testing::AssertionResult holds_for_all(int cases, const std::function<void()>& property);

}  // namespace nncv::test
