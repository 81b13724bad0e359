// The threads of a kernel. Those of one that works in teams are fibres, and each warp runs as far as it can before the
// next one does, so that whatever no barrier orders happens in the worst order.
#pragma once

#include <cstdint>
#include <functional>

namespace nncv::stand_in {

/// Of the thread that is running.
struct Position {
  uint32_t block, thread;
};
inline Position position;

void run_alone(uint32_t blocks, uint32_t block_size, const std::function<void()>& thread);
void run_as_fibres(uint32_t blocks, uint32_t block_size, const std::function<void()>& thread);

void wait_for_block();
/// Swaps a word with the thread of the same warp whose number differs by these bits.
uint32_t shuffle(uint32_t word, uint32_t bits);

}  // namespace nncv::stand_in
