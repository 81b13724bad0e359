#pragma once

#include "runner/cpu/compiler.h"
#include "runner/cpu/loops.h"

namespace nncv::cpu {

/// Adds a step that sets each element of `y` to a function of those of `a` and `b`, which are broadcast to it.
void add_binary(Compiler& compiler, const View& y, const View& a, const View& b, auto function) {
  compiler.add_step("loop", {y, a, b},
                    [y, a, b, function, runs = Runs<3>({y, a.broadcast(y.extents), b.broadcast(y.extents)})] {
                      const auto [y_step, a_step, b_step] = runs.steps();
                      runs.for_each(1, [&](const auto& offsets, int64_t length) {
                        float* to = y.data() + offsets[0];
                        const float *left = a.data() + offsets[1], *right = b.data() + offsets[2];
                        // The compiler vectorizes the loops whose steps it can see.
                        const auto loop = [&](auto to_step, auto left_step, auto right_step) {
                          for (int64_t k = 0; k < length; ++k)
                            to[k * to_step] = function(left[k * left_step], right[k * right_step]);
                        };
                        constexpr std::integral_constant<int64_t, 0> stays;
                        constexpr std::integral_constant<int64_t, 1> moves;
                        if (y_step == 1 && a_step == 1 && b_step == 1) return loop(moves, moves, moves);
                        if (y_step == 1 && a_step == 1 && b_step == 0) return loop(moves, moves, stays);
                        if (y_step == 1 && a_step == 0 && b_step == 1) return loop(moves, stays, moves);
                        loop(y_step, a_step, b_step);
                      });
                    });
}

}  // namespace nncv::cpu
