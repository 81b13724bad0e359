#include "runner/cpu/runtime/team.h"

#include <latch>

#include "tests/support/support.h"

namespace nncv::test {
namespace {

TEST(Team, DoesEachPartOnceWhetherItsHelpersAreAwakeOrNot) {
  cpu::Team team;
  for (int round = 0; round < 3000; ++round) {
    Ints calls(1 + (round % 7));
    team.run(std::ssize(calls), [&](int64_t part) { ++calls[part]; });
    ASSERT_TRUE(all_equal(calls, 1)) << round;
    if (round % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
}

TEST(Team, WakesItsHelpers) {
  cpu::Team team;
  for (int round = 0; round < 3; ++round) {
    std::latch all_started(3);
    std::vector<std::thread::id> threads(3);
    team.run(3, [&](int64_t part) {
      threads[part] = std::this_thread::get_id();
      all_started.arrive_and_wait();
    });
    EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace
}  // namespace nncv::test
