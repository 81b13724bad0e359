// What both kinds of program share: their weights' files, and how they declare types.
#pragma once

#include "formats/paddle/paddle.h"
#include "graph/names.h"

namespace nncv::paddle {

/// A negative size is a free one.
Shape declared_shape(const Ints& dims);

/// Gives the free axes of a graph's inputs their symbols.
void name_free_axes(const Values& inputs);

/// The tensor that these bytes hold as a file of weights would, if they hold just one.
std::optional<Tensor> read_only_tensor(const Bytes& bytes);

/// Finds the values of a program's parameters, which are given by name with their declared types, and lists them as
/// the model's weights. If they are missing, they are the model's `unfilled`, and its diagnostics say why.
std::map<std::string, Value> load_weights(Model& model, const std::map<std::string, Type>& parameters,
                                          const Path& program, const ReadOptions& options);

}  // namespace nncv::paddle
