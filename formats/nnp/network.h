// A network as nnabla's `Network` message describes it, with everything still called by name.
#pragma once

#include "formats/nnp/text_message.h"

namespace nncv::nnp {

/// How an argument is encoded, as its `Attribute::stored_type`.
enum Encoding { plain, as_shape, as_truth };
Attribute encoded(Attribute attribute, Encoding encoding);

struct Variable {
  std::string name;
  bool is_parameter = false;
  std::optional<Ints> shape = {};
  /// An `Initializer` message; empty if there is none.
  Message initializer = {};
  /// The loops that it is inside, the innermost last.
  Texts loops = {};
  /// Its name before the loops were unrolled, and the one that nnabla's converter would have given it since.
  std::string rolled_name = {}, converted_name = {};
};

struct NetworkFunction {
  std::string name, type;
  Texts inputs, outputs;
  Attributes arguments;
  Texts loops = {};
};

struct Network {
  std::string name;
  int64_t batch_size = 0;
  /// How many steps each loop has.
  std::map<std::string, int64_t> loops = {};
  std::vector<Variable> variables = {};
  std::vector<NetworkFunction> functions = {};
};

Network read_network(const Message& message);
/// For a network that has no loops.
Message write_network(const Network& network);

/// The same network with a copy of each variable and function for each step of its loops.
Network unrolled(const Network& network);

/// Values by a variable's initializer. Random ones follow from its name.
Tensor initial_values(const Variable& variable);

}  // namespace nncv::nnp
