// What the plug-in has told one of cuDNN's descriptors.
#pragma once

#include <cudnn.h>

#include "tests/runner/cuda/stand_in/meaning.h"

namespace nncv::stand_in {

class CudnnGraph;

struct Descriptor {
  cudnnBackendDescriptorType_t type;
  std::map<cudnnBackendAttributeName_t, std::string> bytes = {};
  std::map<cudnnBackendAttributeName_t, std::vector<std::shared_ptr<Descriptor>>> parts = {};
  /// Once they are known: what a graph means, and for an engine's configuration how it runs.
  std::shared_ptr<CudnnGraph> graph = {};
  Engine engine = {};

  /// Empty if it was never set.
  template <class T = int64_t>
  [[nodiscard]] std::vector<T> list(cudnnBackendAttributeName_t name) const {
    const std::string_view stored = bytes.contains(name) ? bytes.at(name) : std::string_view("");
    std::vector<T> values(stored.size() / sizeof(T));
    std::ranges::copy(stored, reinterpret_cast<char*>(values.data()));
    return values;
  }

  [[nodiscard]] const Descriptor& part(cudnnBackendAttributeName_t name) const { return *parts.at(name).front(); }
};

/// A graph of operations, as work for the stand-in.
class CudnnGraph {
 public:
  explicit CudnnGraph(const Descriptor& graph);
  void start(const Engine& engine, const Descriptor& arguments);

 private:
  Value input(const Descriptor& tensor, bool is_factor = false);
  void convolve();
  void attend(const std::map<int64_t, Address>& addresses);

  std::vector<std::shared_ptr<Descriptor>> operations_;
  Meaning meaning_;
  /// By their ids.
  Ints inputs_;
  int64_t result_ = 0;
};

}  // namespace nncv::stand_in
