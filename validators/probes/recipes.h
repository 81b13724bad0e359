// The kinds of values that probes are filled with.
#pragma once

#include <random>

#include "graph/tensors/datum.h"
#include "validators/probes/domains.h"

namespace nncv {

struct Recipe {
  enum class Source { uniform, normal, landmarks, one_landmark };
  /// As in "on signed values".
  std::string_view name;
  Source source;
  /// A value is `offset + scale * draw`, rounded to a multiple of `step` if there is one.
  double scale = 1, offset = 0, step = 0;

  /// Whether real data is often like it.
  [[nodiscard]] bool is_ordinary() const { return source <= Source::normal && scale == 1 && offset == 0; }
};

namespace recipes {
using enum Recipe::Source;
inline constexpr Recipe unit{"values between 0 and 1", uniform}, plain{"signed values", normal},
    wide{"large values", normal, 50}, tiny{"tiny values", normal, 1e-3}, pixels{"pixels", uniform, 255, 0, 1},
    halves{"ties and halves", normal, 2, 0, 0.5}, zeros{"zeros", normal, 0},
    constants{"values at the models' thresholds", landmarks};
}  // namespace recipes

/// A recipe of any scale and offset, for the search after what the others did not reach.
Recipe any_recipe(std::mt19937_64& engine);

/// Integers often have a meaning that their domain does not show. Each of these is tried if the one before has failed.
enum class Caution { none, small_positive, zero_or_one, ones, counting, zeros, ones_then_rest };
inline constexpr std::array all_cautions{Caution::none,          Caution::small_positive, Caution::zero_or_one,
                                         Caution::ones,          Caution::counting,       Caution::zeros,
                                         Caution::ones_then_rest};

/// Whether caution changes anything for an input.
bool takes_whole_numbers(const Value& input, const Domain& domain);

/// The same engine gives the same values on every platform.
Datum made_up(const Value& input, const Bindings& sizes, const Domain& domain, const Recipe& recipe, Caution caution,
              std::mt19937_64& engine);

}  // namespace nncv
