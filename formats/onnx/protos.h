// Between ONNX's messages and ours. Only this folder includes this header, which is slow to compile.
#pragma once

#include <onnx/onnx_pb.h>

#include "formats/onnx/onnx.h"
#include "graph/names.h"

namespace nncv::onnx {

namespace proto = ::onnx;

inline std::string dialect_of(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx" ? std::string(dialect) : domain;
}
inline std::string domain_of(const std::string& name) { return name == dialect ? "" : name; }

/// Finds external data, which may lie beside the model's given or resolved path and nowhere else.
class ExternalData {
 public:
  explicit ExternalData(Path model = {}) : model_(std::move(model)) {}
  Bytes bytes_of(const proto::TensorProto& tensor);
  [[nodiscard]] bool is_used() const { return !files_.empty(); }

  /// Moves external data into a message that is carried along as it is, and so may be written to another folder.
  void embed(proto::TensorProto& tensor);
  void embed(proto::SparseTensorProto& sparse);
  void embed(proto::AttributeProto& attribute);
  void embed(proto::GraphProto& graph);
  void embed(proto::FunctionProto& function);

 private:
  Path model_;
  std::map<std::string, Bytes> files_;
};

/// `raw` stands in for the message's raw data, if that was taken out.
Tensor read_tensor(const proto::TensorProto& tensor, ExternalData& external, std::optional<Bytes> raw = {});
Tensor read_sparse_tensor(const proto::SparseTensorProto& sparse, ExternalData& external);

/// All but the data.
void describe_tensor(const Tensor& tensor, proto::TensorProto& message);
void write_tensor(const Tensor& tensor, proto::TensorProto& message);

using StoredAxis = proto::TensorShapeProto::Dimension;
/// `free_axis` gives the dim of an axis that is not fixed.
Type read_type(const proto::TypeProto& type, const std::function<Dim(int axis, const StoredAxis&)>& free_axis);
void write_type(const Type& type, const std::map<std::string, std::string>& spellings, proto::TypeProto& message);

/// Gives a message a node's attributes, and what its remainder holds.
void write_attributes(const Node& node, proto::NodeProto& message);
Function read_function(const proto::FunctionProto& function);

/// What ONNX's checker rejects in a model's header, and which has no bearing on its results.
Diagnostics breaches_in(const proto::ModelProto& model);
/// The attributes that can be read two ways.
Diagnostics attribute_faults(const proto::NodeProto& node, const Origin& origin);

using StoreWeight = std::function<void(const Tensor&, proto::TensorProto&)>;
void write_graph(const Model& model, const StoreWeight& store_weight, proto::GraphProto& message);

}  // namespace nncv::onnx
