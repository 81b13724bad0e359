// Paddle's two protocols, as far as a client and a server share them. docs/rpc.md describes both.
#pragma once

#include "reference/rpc_exchange.h"
#include "runner/rpc/carrier.h"

namespace nncv::rpc {

inline const std::string service_path = "/sendrecv.SendRecvService/";
inline const std::string send_method = "SendVariable", get_method = "GetVariable", wait_method = "Wait";

// Fluid spells these as the names of variables.
inline const std::string send_barrier = "BATCH_BARRIER@RECV", fetch_barrier = "FETCH_BARRIER@RECV",
                         farewell = "COMPLETE@RECV";

struct Protocol {
  /// In 2017, a client ends its sending with a call of Wait. There are no barriers, and so no phases.
  bool has_barriers;
  /// The message for a variable, or for just a name if the datum is empty.
  std::string (*encode)(const NamedDatum& variable);
  /// Throws if the message is damaged.
  NamedDatum (*decode)(const std::string& message);
  /// The name that a request wants its reply to have.
  std::string (*reply_name)(const std::string& request);
};

/// A call as messages name it: `SendVariable of "x"`, or "the send barrier".
std::string describe_call(const std::string& method, const std::string& name);

}  // namespace nncv::rpc
