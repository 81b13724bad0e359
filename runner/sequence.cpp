#include "runner/sequence.h"

namespace nncv {

void Sequence::add(const Values& inputs, const Values& outputs, Executable executable) {
  steps_.emplace_back(slots(inputs), slots(outputs), std::move(executable));
  last_reader_.resize(initial_.size());
  for (const int64_t slot : steps_.back().inputs) last_reader_[slot] = &steps_.back();
}

Executable Sequence::finish() && {
  if (steps_.size() == 1 && steps_.front().inputs == inputs_ && steps_.front().outputs == outputs_)
    return std::move(steps_.front().executable);
  slot_of_ = {};
  return std::bind_front(&Sequence::run, std::make_shared<const Sequence>(std::move(*this)));
}

Ints Sequence::slots(const Values& values) {
  return mapped(values, [&](const Value& value) {
    const auto [entry, is_new] = slot_of_.try_emplace(value, std::ssize(initial_));
    if (is_new) initial_.push_back(value && value.is_weight() ? Datum(*value.known()) : Datum());
    return entry->second;
  });
}

Data Sequence::run(const Data& inputs, Profile* profile) const {
  Data data = initial_;
  const auto store = [&](const Ints& places, Data results) {
    for (size_t k = 0; k < places.size(); ++k) data[places[k]] = std::move(results[k]);
  };
  store(inputs_, inputs);
  for (const Step& step : steps_) {
    store(step.outputs, step.executable(picked(data, step.inputs), profile));
    for (const int64_t slot : step.inputs)
      if (last_reader_[slot] == &step && slot >= kept_) data[slot] = {};
  }
  return picked(data, outputs_);
}

}  // namespace nncv
