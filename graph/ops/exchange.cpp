// Ops that exchange named variables with a server, and the one that is a server. None of them holds an address.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void send(Inference& in) { std::ignore = in.text("name"); }

void receive(Inference& in) {
  std::ignore = in.text("name");
  in.set_type(0, in.at("type").as<Type>());
}

void barrier(Inference& in) { in.one_of("after", {"sending", "receiving"}); }

// The inputs are the first values of the variables in `names`. In each round, the body receives the server's variables
// and sends it their new values. Clients may send those that it receives, and those in `accepts`.
void serve(Inference& in) {
  in.expect_at_least(in.integer("clients"), 1, "a round has {} clients, but needs at least {}");
  in.expect_equal(std::ssize(in.texts("names")), in.input_count(), "there are {} names for {} variables");
  in.build("body", {});
}

}  // namespace

Ops exchange() {
  Ops rows = {
      {"Send", "any ->", send, {{"name"}}},
      {"Receive", "-> _", receive, {{"name"}, {"type"}}},
      {"Barrier", "->", barrier, {{"after"}}},
      {"Serve", "value* ->", serve, {{"accepts", Texts{}}, {"clients", 1}, {"names", Texts{}}}},
  };
  return declaring(Trait::communicates, mixes::nothing, std::move(rows));
}

}  // namespace nncv::ops
