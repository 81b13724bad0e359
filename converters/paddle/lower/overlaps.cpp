// How much boxes and polygons overlap.
#include "converters/paddle/lower/boxes.h"

namespace nncv::paddle {
namespace {

/// Where boxes lie along x (axis 0) or y (1). With the coordinates apart, arithmetic on many boxes runs along them.
struct Extent {
  Value low, high;

  Extent(Emitter& op, const Value& boxes, int64_t axis)
      : low(op.pick(boxes, -1, axis)), high(op.pick(boxes, -1, axis + 2)) {}

  Value length(Emitter& op) const { return op.sub(high, low); }
  Value shared_with(Emitter& op, const Extent& other) const {
    return op.sub(op.binary("Min", high, other.high), op.binary("Max", low, other.low));
  }
  /// Negative if one ends before the other starts.
  Value reach_into(Emitter& op, const Extent& other) const {
    return op.binary("Min", op.sub(high, other.low), op.sub(other.high, low));
  }
};

Value is_either_negative(Emitter& op, const Value& a, const Value& b) {
  return op.binary("Less", op.binary("Min", a, b), 0.0);
}

/// A polygon's edges lie along one of the last two axes, so that those of two polygons meet in pairs.
struct Edges {
  Value x, y, next_x, next_y;

  Edges(Emitter& op, const Value& polygons, int64_t spare_axis) {
    const int64_t count = polygons.dim(-1).value();
    const auto coordinates = [&](int64_t start) {
      const Ints places = mapped(iota(0, count / 2), [&](int64_t k) { return (start + (2 * k)) % count; });
      return op.unsqueeze(op.gather(polygons, constant(places), -1), {spare_axis});
    };
    x = coordinates(0);
    y = coordinates(1);
    next_x = coordinates(2);
    next_y = coordinates(3);
  }

  Value run(Emitter& op) const { return op.sub(next_x, x); }
  Value height_at(Emitter& op, const Value& place) const {
    return op.add(y, op.mul(op.sub(next_y, y), op.div(op.sub(place, x), run(op))));
  }
};

Value half_of_sum(Emitter& op, const Value& signed_areas) {
  return op.mul(op.emit("Abs", {op.reduce("ReduceSum", signed_areas, {-2, -1}, false)}), 0.5);
}

Value polygon_area(Emitter& op, const Edges& edges) {
  return half_of_sum(op, op.mul(edges.run(op), op.add(edges.y, edges.next_y)));
}

// A polygon is the signed sum of the strips under its edges. So what two share is a signed sum over pairs of edges, in
// which all cancels but the area between the two.
Value shared_area(Emitter& op, const Edges& a, const Edges& b) {
  const Value left = op.emit("Max", {op.emit("Min", {a.x, a.next_x}), op.emit("Min", {b.x, b.next_x})});
  const Value right = op.emit("Min", {op.emit("Max", {a.x, a.next_x}), op.emit("Max", {b.x, b.next_x})});
  const auto gap_at = [&](const Value& place) { return op.sub(a.height_at(op, place), b.height_at(op, place)); };
  const Value from = gap_at(left), to = gap_at(right), both = op.mul(from, to);
  const Value sum = op.add(op.emit("Abs", {from}), op.emit("Abs", {to}));
  // Edges that cross have two triangles between them, and others a trapezoid.
  const Value mean_gap = op.add(op.mul(sum, 0.5), op.where(op.binary("Less", both, 0.0), op.div(both, sum), 0.0));
  const Value between = op.where(op.binary("Less", left, right), op.mul(mean_gap, op.sub(right, left)), 0.0);
  return half_of_sum(op, op.mul(between, op.mul(op.emit("Sign", {a.run(op)}), op.emit("Sign", {b.run(op)}))));
}

}  // namespace

Value box_area(Emitter& op, const Value& boxes, double extra) {
  const Value width = Extent(op, boxes, 0).length(op), height = Extent(op, boxes, 1).length(op);
  return op.where(is_either_negative(op, width, height), 0.0, op.mul(op.add(width, extra), op.add(height, extra)));
}

Value box_overlap(Emitter& op, const Value& a, const Value& b, double extra) {
  const Extent a_x(op, a, 0), a_y(op, a, 1), b_x(op, b, 0), b_y(op, b, 1);
  const Value a_area = box_area(op, a, extra), b_area = box_area(op, b, extra);
  const Value is_apart = is_either_negative(op, a_x.reach_into(op, b_x), a_y.reach_into(op, b_y));
  const Value shared = op.mul(op.add(a_x.shared_with(op, b_x), extra), op.add(a_y.shared_with(op, b_y), extra));
  return op.where(is_apart, 0.0, op.div(shared, op.sub(op.add(a_area, b_area), shared)));
}

// Polygons that lie apart share a little by rounding.
Value polygon_overlap(Emitter& op, const Value& a, const Value& b) {
  constexpr double rounding = 1e-4;
  const Edges of_a(op, a, -1), of_b(op, b, -2);
  const Value shared = shared_area(op, of_a, of_b);
  const Value share = op.div(shared, op.sub(op.add(polygon_area(op, of_a), polygon_area(op, of_b)), shared));
  return op.where(op.binary("Greater", share, rounding), share, 0.0);
}

}  // namespace nncv::paddle
