// A model that a program keeps, to run it on arrays of its own.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "graph/base/context.h"
#include "jobs/load.h"
#include "jobs/model_runner.h"

namespace nncv {

/// Any number of threads may run it at once. They share its weights.
class LoadedModel {
 public:
  LoadedModel(Context context, const Path& path, LoadOptions loading, RunOptions device);

  [[nodiscard]] const Model& model() const { return model_; }

  /// An input with no name is the next one in order. None is kept, but an output may share an input's elements.
  std::vector<NamedDatum> run(const std::vector<NamedDatum>& given);
  /// A model's variables go from one run to the next, until this gives them their first values again.
  void reset();

 private:
  struct Worker {
    Worker(ModelRunner its_runner, Context its_context)
        : runner(std::move(its_runner)), context(std::move(its_context)) {}

    ModelRunner runner;
    /// Its random ops go on where the last run left off.
    Context context;
    std::mutex in_use;
  };
  /// The model with those of its optional inputs that a caller gives. The others are weights.
  struct Variant {
    Model model;
    /// The first has all the context's threads. Each other one keeps to its caller's.
    std::list<Worker> workers = {};
  };

  Variant& variant_for(const Texts& optional_inputs);
  std::pair<Worker&, std::unique_lock<std::mutex>> hire(Variant& variant);
  std::vector<NamedDatum> run_once(const std::vector<NamedDatum>& given);

  Context context_;
  RunOptions device_;
  Model model_;
  /// The outputs after these only hand the variables on.
  int64_t own_outputs_;
  std::mutex mutex_, state_mutex_;
  std::map<Texts, Variant> variants_;
  std::vector<NamedDatum> state_;
};

}  // namespace nncv
