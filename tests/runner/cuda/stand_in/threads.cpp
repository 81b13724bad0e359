#include "tests/runner/cuda/stand_in/threads.h"

#include <ucontext.h>

#include "graph/base/diagnostic.h"

namespace nncv::stand_in {
namespace {

constexpr uint32_t warp_size = 32;

enum class State { at_shuffle, at_barrier, done };

struct Fibre {
  ucontext_t context{};
  State state = State::done;
  uint32_t word = 0, bits = 0, received = 0;
  std::array<char, 64 << 10> stack;
};

ucontext_t scheduler;
std::vector<std::unique_ptr<Fibre>> fibres;
const std::function<void()>* body = nullptr;
std::exception_ptr fault;

Fibre& pause(State state, uint32_t word = 0, uint32_t bits = 0) {
  if (body == nullptr) fail(code::internal_error, "a thread waits for others in a kernel without teams");
  Fibre& own = *fibres[position.thread];
  std::tie(own.state, own.word, own.bits) = std::tuple(state, word, bits % warp_size);
  swapcontext(&own.context, &scheduler);
  return own;
}

[[noreturn]] void live() {
  for (;; pause(State::done)) {
    try {
      (*body)();
    } catch (...) {
      fault = std::current_exception();
    }
  }
}

std::unique_ptr<Fibre> new_fibre() {
  auto fibre = std::make_unique_for_overwrite<Fibre>();
  getcontext(&fibre->context);
  fibre->context.uc_stack = {fibre->stack.data(), 0, fibre->stack.size()};
  makecontext(&fibre->context, live, 0);
  return fibre;
}

State common_state(uint32_t first, uint32_t count) {
  const State state = fibres[first]->state;
  const bool agree = std::ranges::all_of(std::span(fibres).subspan(first, count),
                                         [&](const auto& fibre) { return fibre->state == state; });
  if (agree && !fault) return state;
  fibres.clear();
  if (fault) std::rethrow_exception(std::exchange(fault, nullptr));
  fail(code::internal_error, "threads wait for others that never come");
}

void run_warp(uint32_t first) {
  do {
    for (position.thread = first; position.thread < first + warp_size; ++position.thread)
      swapcontext(&scheduler, &fibres[position.thread]->context);
    for (uint32_t lane = first; lane < first + warp_size; ++lane)
      fibres[lane]->received = fibres[lane ^ fibres[lane]->bits]->word;
  } while (common_state(first, warp_size) == State::at_shuffle);
}

}  // namespace

// Backwards, so that a thread that counts on an earlier one's work is found out.
void run_alone(uint32_t blocks, uint32_t block_size, const std::function<void()>& thread) {
  body = nullptr;
  for (position.block = blocks; position.block-- > 0;)
    for (position.thread = block_size; position.thread-- > 0;) thread();
}

void run_as_fibres(uint32_t blocks, uint32_t block_size, const std::function<void()>& thread) {
  if (block_size % warp_size != 0) fail(code::internal_error, "a block of {} threads is not whole warps", block_size);
  while (fibres.size() < block_size) fibres.push_back(new_fibre());
  body = &thread;
  for (position.block = blocks; position.block-- > 0;) {
    do {
      for (uint32_t first = 0; first < block_size; first += warp_size) run_warp(first);
    } while (common_state(0, block_size) == State::at_barrier);
  }
}

void wait_for_block() { pause(State::at_barrier); }

uint32_t shuffle(uint32_t word, uint32_t bits) { return pause(State::at_shuffle, word, bits).received; }

}  // namespace nncv::stand_in
