// The methods are those of no generated stub, so this uses the classes that such stubs are made of.
#include <absl/log/globals.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include "runner/plugin.h"
#include "runner/rpc/carrier.h"

namespace nncv::rpc {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;

// A call that waits for its phase holds a thread.
constexpr int most_threads = 1024;

ByteBuffer buffer_of(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::string bytes_of(const ByteBuffer& buffer) {
  grpc::Slice slice;
  return buffer.DumpToSingleSlice(&slice).ok() ? std::string(slice.begin(), slice.end()) : "";
}

std::chrono::system_clock::time_point after(Seconds timeout) {
  return std::chrono::system_clock::now() + std::chrono::duration_cast<std::chrono::microseconds>(timeout);
}

// With this scheme, a host that is called "unix" is still a host.
std::string address_of(const std::string& endpoint) { return "dns:///" + endpoint; }

// Paddle answers some calls with no message, which gRPC allows only where the reply is a stream.
Reply call(grpc::Channel& channel, const Request& request, Seconds timeout) {
  grpc::ClientContext context;
  context.set_deadline(after(timeout));
  const RpcMethod method(request.method.c_str(), RpcMethod::SERVER_STREAMING);
  const std::unique_ptr<grpc::ClientReader<ByteBuffer>> reader(
      grpc::internal::ClientReaderFactory<ByteBuffer>::Create(&channel, method, &context, buffer_of(request.message)));
  std::string message;
  for (ByteBuffer buffer; reader->Read(&buffer);) message = bytes_of(buffer);
  const grpc::Status status = reader->Finish();
  return {static_cast<Outcome>(status.error_code()), status.ok() ? message : status.error_message()};
}

Channel open(const std::string& endpoint) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetMaxReceiveMessageSize(-1);
  const auto channel = grpc::CreateCustomChannel(address_of(endpoint), grpc::InsecureChannelCredentials(), arguments);
  return {[channel](Seconds timeout) { return channel->WaitForConnected(after(timeout)); },
          [channel](const Request& request, Seconds timeout) { return call(*channel, request, timeout); }};
}

class Service : public grpc::Service {
 public:
  explicit Service(Offer offer) : offer_(std::move(offer)) {
    for (const std::string& method : offer_.methods) {
      const auto handle = [this, &method](Service*, grpc::ServerContext* context, const ByteBuffer* in,
                                          ByteBuffer* out) {
        const Reply reply =
            offer_.answer({method, bytes_of(*in), context->peer(), [=] { return context->IsCancelled(); }});
        if (reply.outcome != Outcome::fine)
          return grpc::Status(static_cast<grpc::StatusCode>(reply.outcome), reply.contents);
        *out = buffer_of(reply.contents);
        return grpc::Status::OK;
      };
      AddMethod(new grpc::internal::RpcServiceMethod(
          method.c_str(), RpcMethod::NORMAL_RPC,
          new grpc::internal::RpcMethodHandler<Service, ByteBuffer, ByteBuffer>(handle, this)));
    }
  }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() override {
    if (server) server->Shutdown(after(Seconds(1)));
  }

  std::unique_ptr<grpc::Server> server;

 private:
  Offer offer_;
};

Listener listen(const std::string& endpoint, const Offer& offer) {
  const auto service = std::make_shared<Service>(offer);
  Listener listener{0, service};
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address_of(endpoint), grpc::InsecureServerCredentials(), &listener.port);
  // Otherwise a second server would share the port in silence, and take some of the clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(offer.most_message_bytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(most_threads));
  builder.RegisterService(service.get());
  service->server = builder.BuildAndStart();
  return service->server ? listener : Listener{};
}

}  // namespace
}  // namespace nncv::rpc

const void* nncv_plugin(int version) {
  // nncv reports each failure in its own words. GRPC_VERBOSITY, which gRPC reads later, brings its log back.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  // gRPC would send the calls through this proxy, which no argument of a channel turns off.
  unsetenv("GRPC_ADDRESS_HTTP_PROXY");
  static const nncv::rpc::Carrier carrier{nncv::rpc::open, nncv::rpc::listen};
  return version == nncv::rpc::Carrier::version ? &carrier : nullptr;
}
