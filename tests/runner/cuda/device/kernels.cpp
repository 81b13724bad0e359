// What runner/cuda/plugin/kernels.cu does on a GPU.
#include <bit>

#include "tests/runner/cuda/device/test_device.h"

namespace nncv::test {
namespace {

using namespace cuda;

/// An address holds the number of its block above these bits, and its offset in them.
constexpr int offset_bits = 40;
std::vector<std::vector<char>> blocks(1);

/// A whole team, seen from its first thread. Members combine their results in the order in which they do on a GPU.
class Team {
 public:
  Team(const Rows& rows, uint32_t block, uint32_t first_thread) : rows_(rows) {
    for (uint32_t k = 0; k < rows.team_size; ++k) {
      const uint32_t thread = first_thread ^ (k * rows.spacing);
      const Rows::Seat seat = rows.seat(block, thread);
      if (thread >= rows.block_size || seat.row != rows.seat(block, first_thread).row)
        fail(code::device_failure, "thread {} would fold with one of another team", first_thread);
      members_.push_back(seat.member);
    }
  }

  template <class T>
  T fold(T initial, auto combine, auto term) const {
    std::vector<T> totals(members_.size(), initial);
    for (size_t k = 0; k < totals.size(); ++k)
      rows_.share(members_[k], [&](int32_t at) { totals[k] = combine(totals[k], term(at)); });
    for (size_t bit = 1; bit < totals.size(); bit *= 2)
      for (size_t k = 0; k < totals.size(); k += 2 * bit) totals[k] = combine(totals[k], totals[k ^ bit]);
    return totals[0];
  }

  void each(auto work) const {
    for (const uint32_t member : members_) rows_.share(member, work);
  }
  void once(auto work) const { work(); }

 private:
  const Rows& rows_;
  std::vector<uint32_t> members_;
};

template <WorksInTeams Kernel>
void run_threads(const Kernel& kernel) {
  const Rows& rows = kernel.rows;
  if (!std::has_single_bit(rows.block_size) || rows.block_size > largest_block_size || rows.block_size < 32)
    fail(code::device_failure, "a block of {} threads is not whole warps", rows.block_size);
  for (uint32_t block = 0; block < rows.blocks(); ++block)
    for (uint32_t thread = 0; thread < rows.block_size; ++thread)
      if (const Rows::Seat seat = rows.seat(block, thread); seat.member == 0 && seat.row < rows.grid.count)
        kernel.run(Team(rows, block, thread), rows.grid.place(seat.row));
}

// Backwards, so that a thread that counts on an earlier one's work is found out.
template <class Kernel>
void run_threads(const Kernel& kernel) {
  for (uint32_t thread = thread_count(kernel); thread > 0; --thread) kernel.run(thread - 1);
}

}  // namespace

void run_on_host(const Launch& launch) {
  std::visit([](const auto& kernel) { run_threads(kernel); }, launch);
}

Memory allocate_on_host(int64_t bytes) {
  blocks.emplace_back(bytes, '\xFF');
  return {new Address((blocks.size() - 1) << offset_bits), [](const Address* address) {
            blocks[*address >> offset_bits] = std::vector<char>();
            delete address;
          }};
}

}  // namespace nncv::test

void* nncv::cuda::host_memory(Address address, int64_t size, int64_t alignment) {
  const Address block = address >> test::offset_bits, offset = address - (block << test::offset_bits);
  if (block >= test::blocks.size() || offset + size > test::blocks[block].size())
    fail(code::device_failure, "the {} bytes at {:#x} are not the device's", size, address);
  if ((offset & (alignment - 1)) != 0) fail(code::device_failure, "{:#x} is not aligned to {}", address, alignment);
  return test::blocks[block].data() + offset;
}
