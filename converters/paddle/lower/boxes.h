// What the ops of detectors share. A box is its two corners, each as (x, y), on the last axis.
//
// Boxes in pixels include their last row and column. `extra` is 1 for those, and 0 for others.
#pragma once

#include "graph/build/emitter.h"

namespace nncv::paddle {

inline Value low_pair(Emitter& op, const Value& boxes) { return op.slice(boxes, -1, 0, 2); }
inline Value high_pair(Emitter& op, const Value& boxes) { return op.slice(boxes, -1, 2, 4); }
inline Value sides_of(Emitter& op, const Value& boxes, double extra) {
  return op.add(op.sub(high_pair(op, boxes), low_pair(op, boxes)), extra);
}

Value corners(Emitter& op, const Value& centres, const Value& sizes);
/// The width and height of a feature map or an image, as floats.
Value size_pair(Emitter& op, const Value& image);
/// The column and row of each cell of a feature map, as [height, width, 2].
Value cells_of(Emitter& op, const Value& map);
/// A code shifts a prior by a share of its sides, and holds the logarithms of their growth.
Value decoded_boxes(Emitter& op, const Value& priors, const Value& codes, double extra);

/// A box whose corners are swapped has none.
Value box_area(Emitter& op, const Value& boxes, double extra);
/// Intersection over union. Two boxes that touch and have no area give NaN.
Value box_overlap(Emitter& op, const Value& a, const Value& b, double extra);
/// The same for polygons that do not cross themselves, each a list of corners.
Value polygon_overlap(Emitter& op, const Value& a, const Value& b);

}  // namespace nncv::paddle
