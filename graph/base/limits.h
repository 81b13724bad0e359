// How much nncv takes of a file. Each limit lies far above what real models need; docs/limits.md explains them.
#pragma once

#include <cstdint>
#include <string>

namespace nncv::limits {

/// Of subgraphs, calls of functions, and messages in text.
inline constexpr int nesting = 100;
/// A region of PIR takes six levels.
inline constexpr int json_nesting = 1000;
/// As in NumPy.
inline constexpr int rank = 64;
void expect_rank(int64_t axes, const std::string& tensor);

/// What a model's loops, functions and subgraphs may spell out.
inline constexpr int64_t unrolled_nodes = 1'000'000;
/// A large model may spell out this many more for each node of its main graph.
inline constexpr int64_t unrolled_per_node = 100;
/// Opening a body takes as long as several nodes, so none counts as fewer.
inline constexpr int64_t least_body_nodes = 20;
/// What one op may become, where an attribute or a size says how many nodes it takes.
inline constexpr int64_t nodes_of_one_op = 200'000;

/// How many times its own size a compressed file may unpack to. Deflate reaches 1032.
inline constexpr int64_t expansion = 2000;

/// A symbolic size with more terms, more factors in a term or more characters in a factor is taken as unknown.
inline constexpr size_t size_terms = 256, size_factors = 64, factor_characters = 400;
/// Of a size in nncv's text. It bounds how deep one nests, and how long it takes to multiply out.
inline constexpr int64_t size_characters = 1000;

/// What a node may take to compute, if it is computed only to learn more about the model.
inline constexpr int64_t folding_steps = 1 << 24;
/// Of all loops together, under `bound_loops`.
inline constexpr int64_t loop_rounds = 200'000;

/// The bytes that the current context allows.
int64_t memory();
/// Refuses something that would not fit even by itself.
[[noreturn]] void refuse_memory(const std::string& what, int64_t bytes);

enum class Work { unrolling, emitting, looping };

/// Bounds one kind of work on this thread for as long as it lives, however deep the calls that do it.
class Allowance {
 public:
  Allowance(Work work, int64_t amount);
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance();

  /// Says whether the newest allowance covers this much more. Where there is none, work has no bound.
  [[nodiscard]] static bool spend(Work work, int64_t amount);

 private:
  Work work_;
  int64_t left_before_;
};

/// For a run that only serves to verify something.
[[nodiscard]] inline Allowance bound_loops() { return {Work::looping, loop_rounds}; }

}  // namespace nncv::limits
