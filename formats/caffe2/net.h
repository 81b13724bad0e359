// One NetDef, as its file has it.
#pragma once

#include "formats/caffe2/caffe2.h"

namespace nncv::caffe2 {

struct Op;

struct Net {
  std::string name;
  std::vector<Op> ops;
  Texts external_inputs = {}, external_outputs = {};
};

struct NetArgument {
  std::string name;
  Net net;
};

struct Op {
  std::string type, name;
  Texts inputs, outputs;
  Attributes arguments = {};
  std::vector<NetArgument> nets = {};
  /// What a fill lists. Large ones are decoded when they are first used.
  std::optional<Tensor> given = {};
};

/// Takes the binary form or the text. `file` names it in errors.
Net parse_net(const Bytes& bytes, const std::string& file);

}  // namespace nncv::caffe2
