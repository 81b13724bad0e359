#include "reference/indexing.h"

#include "reference/families.h"

namespace nncv::reference {
namespace {

void gather(Call& call) {
  call.set_output(0, gathered(call.input(0), call.integer("axis"), call.input(1).integers()).reshaped(call.extents()));
}

// The position in the data of each element that the indices point to along one axis.
Ints element_positions(const Call& call) {
  const Ints& extents = call.input(0).extents();
  const int64_t axis = call.integer("axis");
  const Ints strides = strides_of(extents), indices = call.input(1).integers();
  Ints positions = strided_positions(call.input(1).extents(), replaced(strides, axis, 0));
  for (size_t k = 0; k < positions.size(); ++k)
    positions[k] += checked_index(indices[k], extents[axis]) * strides[axis];
  return positions;
}

// The same for indices whose last axis holds coordinates.
Ints slice_positions(const Call& call) {
  const Ints &extents = call.input(0).extents(), &index_extents = call.input(1).extents();
  const Ints strides = strides_of(extents), coordinates = call.input(1).integers();
  const int64_t batch_axes = call.integer("batch_dims", 0), length = index_extents.back();
  const Ints tuples = first(index_extents, std::ssize(index_extents) - 1);
  const int64_t per_batch = product(drop(tuples, batch_axes)), batch_stride = product(drop(extents, batch_axes));
  const int64_t inner = product(drop(extents, batch_axes + length));

  Ints positions;
  for (const int64_t tuple : iota(0, product(tuples))) {
    int64_t start = tuple / per_batch * batch_stride;
    for (int64_t k = 0; k < length; ++k)
      start += checked_index(coordinates[(tuple * length) + k], extents[batch_axes + k]) * strides[batch_axes + k];
    for (int64_t k = 0; k < inner; ++k) positions.push_back(start + k);
  }
  return positions;
}

template <Ints (*positions_of)(const Call&)>
void take(Call& call) {
  call.set_output(0, call.input(0).take(call.extents(), positions_of(call)));
}

Tensor overwritten(const Tensor& x, const Ints& targets, const Tensor& updates) {
  Ints positions = iota(0, x.count());
  for (int64_t k = 0; k < updates.count(); ++k) positions[targets[k]] = x.count() + k;
  return Tensor::joined({x, updates}).take(x.extents(), positions);
}

void scatter(Call& call, const Ints& targets) {
  const Tensor &x = call.input(0), &updates = call.input(2);
  const std::string reduction = call.text("reduction");
  if (reduction == "none") return call.set_output(0, overwritten(x, targets, updates));
  with_real_type(x.dtype(), [&]<class T>(T) {
    const std::map<std::string, std::function<T(T, T)>> combiners = {
        {"add", std::plus{}}, {"mul", std::multiplies{}}, {"max", greater_of}, {"min", lesser_of}};
    const auto& combine = combiners.at(reduction);
    std::vector<T> values = x.values<T>();
    const std::vector<T> news = updates.values<T>();
    for (size_t k = 0; k < news.size(); ++k) values[targets[k]] = combine(values[targets[k]], news[k]);
    call.set_values(0, values);
  });
}

Ints positions_of_true(const Tensor& tensor) {
  const Tensor truths = tensor.cast(DType::boolean);
  Ints positions(tensor.count());
  int64_t found = 0;
  for (int64_t k = 0; const char truth : truths.bytes())
    positions[std::exchange(found, found + (truth != 0 ? 1 : 0))] = k++;
  positions.resize(found);
  return positions;
}

void compress(Call& call) {
  const Tensor x = call.has("axis") ? call.input(0) : call.input(0).reshaped({call.input(0).count()});
  call.set_output(0, gathered(x, call.integer("axis", 0), positions_of_true(call.input(1))));
}

void non_zero(Call& call) {
  const Tensor& x = call.input(0);
  Ints rests = positions_of_true(x);
  Tensor coordinates(DType::int64, {x.rank(), std::ssize(rests)});
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const int64_t size = x.extents()[axis];
    int64_t* row = coordinates.mutable_data<int64_t>() + (axis * rests.size());
    for (int64_t& rest : rests) *row++ = rest < size ? std::exchange(rest, 0) : std::exchange(rest, rest / size) % size;
  }
  call.set_output(0, coordinates);
}

void one_hot(Call& call) {
  const Ints indices = call.input(0).integers();
  Ints is_on(product(call.extents()));
  auto index = indices.begin();
  for_each_lane(call.extents(), {call.integer("axis")}, [&](Lane lane) {
    const int64_t depth = std::ssize(lane), hot = *index++;
    if (hot >= -depth && hot < depth) is_on[lane[checked_index(hot, depth)]] = 1;
  });
  call.set_output(0, call.input(2).take(call.extents(), is_on));
}

Ints reversed_positions(const Call& call) {
  const Ints extents = call.extents(), lengths = call.input(1).integers();
  const int64_t batch_axis = call.integer("batch_axis"), batch_stride = strides_of(extents)[batch_axis];
  Ints positions = iota(0, product(extents));
  for_each_lane(extents, {call.integer("time_axis")}, [&](Lane lane) {
    const int64_t length = lane.empty() ? 0 : lengths[lane[0] / batch_stride % extents[batch_axis]];
    if (length < 0 || length > std::ssize(lane))
      fail(code::bad_value, "a length is {}, but there are {} steps", length, lane.size());
    for (int64_t k = 0; k < length; ++k) positions[lane[k]] = lane[length - 1 - k];
  });
  return positions;
}

void tensor_scatter(Call& call) {
  const Ints extents = call.extents(), strides = strides_of(extents), &update = call.input(1).extents();
  const Ints starts = call.has_input(2) ? call.input(2).integers() : Ints(extents[0]);
  const int64_t axis = call.integer("axis"), size = extents[axis];
  const bool wraps = call.text("mode") == "circular";
  Ints targets = strided_positions(update, replaced(strides, axis, 0));
  for (int64_t k = 0; k < std::ssize(targets); ++k) {
    const int64_t step = starts[targets[k] / strides[0]] + (k / strides[axis] % update[axis]);
    targets[k] += checked_index(wraps ? step % size : step, size) * strides[axis];
  }
  call.set_output(0, overwritten(call.input(0), targets, call.input(1)));
}

}  // namespace

Tensor gathered(const Tensor& x, int64_t axis, const Ints& indices) {
  const int64_t outer = product(first(x.extents(), axis)), size = x.extents()[axis],
                inner = strides_of(x.extents())[axis];
  Ints positions;
  for (int64_t row = 0; row < outer; ++row) {
    for (const int64_t index : indices) {
      const int64_t start = ((row * size) + checked_index(index, size)) * inner;
      for (int64_t k = 0; k < inner; ++k) positions.push_back(start + k);
    }
  }
  return x.take(replaced(x.extents(), axis, std::ssize(indices)), positions);
}

Kernels indexing() {
  return {
      {"Gather", gather},
      {"GatherElements", take<element_positions>},
      {"GatherND", take<slice_positions>},
      {"ScatterElements", [](Call& call) { scatter(call, element_positions(call)); }},
      {"ScatterND", [](Call& call) { scatter(call, slice_positions(call)); }},
      {"Compress", compress},
      {"NonZero", non_zero},
      {"OneHot", one_hot},
      {"ReverseSequence", take<reversed_positions>},
      {"TensorScatter", tensor_scatter},
  };
}

}  // namespace nncv::reference
