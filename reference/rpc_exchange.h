// The other side of the core ops Send, Receive, Barrier and Serve. A graph holds no address, so these ops reach a
// socket only while whoever runs them keeps an Exchange that has one.
#pragma once

#include "graph/tensors/datum.h"

namespace nncv::rpc {

using Variables = std::map<std::string, Tensor>;

/// What a server does, in any protocol.
struct Service {
  /// How many take part in a round.
  int64_t clients;
  Variables variables;
  /// The variables that clients may send. An undefined element type or an open size takes any.
  std::map<std::string, Type> accepted;
  /// Gives all variables as they are after a round.
  std::function<Variables(Variables)> run_round;
};

/// While one lives, it serves the ops that its thread runs. What it does not override is refused.
class Exchange {
 public:
  Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange();

  /// The newest of this thread. If there is none, the op is refused.
  static Exchange& current();

  virtual void send(const std::string& name, const Tensor& tensor);
  virtual Tensor receive(const std::string& name);
  virtual void end_sending();
  virtual void end_receiving();
  virtual void serve(Service service);

 private:
  Exchange* outer_;
};

/// Whether a tensor is what a variable of this type can hold.
bool fits(const Tensor& tensor, const Type& type);

}  // namespace nncv::rpc
