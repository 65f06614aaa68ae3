// grpc++ with a completion queue, and a new channel for each probe.
// usage: bench_grpcpp grpc PORT, or --version      (see floor.c for the rest)

#include <array>
#include <chrono>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

namespace {

class Call {
 public:
  Call(const std::string& address, grpc::CompletionQueue& queue, void* tag)
      : stub_{open_channel(address)} {
    context_.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds{5});
    const grpc::Slice empty;
    reader_ = stub_.PrepareUnaryCall(&context_, "/grpc.health.v1.Health/Check",
                                     grpc::ByteBuffer{&empty, 1}, &queue);
    reader_->StartCall();
    reader_->Finish(&reply_, &status_, tag);
  }

  bool passed() const {
    constexpr std::string_view serving = "\x08\x01";
    grpc::Slice message;
    return status_.ok() && reply_.DumpToSingleSlice(&message).ok() &&
           std::string(message.begin(), message.end()) == serving;
  }

 private:
  static std::shared_ptr<grpc::Channel> open_channel(const std::string& address) {
    grpc::ChannelArguments arguments;
    // Or all the channels would share one connection.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  }

  grpc::GenericStub stub_;
  grpc::ClientContext context_;
  grpc::ByteBuffer reply_;
  grpc::Status status_;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader_;
};

long run(const std::string& address, grpc::CompletionQueue& queue, long count) {
  std::array<std::optional<Call>, 32> lanes;
  long started = 0;
  long passes = 0;
  for (auto& lane : lanes) {
    if (started++ < count) lane.emplace(address, queue, &lane);
  }
  void* tag = nullptr;
  bool ok = false;
  for (long finished = 0; finished < count && queue.Next(&tag, &ok); ++finished) {
    auto& lane = *static_cast<std::optional<Call>*>(tag);
    if (ok && lane->passed()) ++passes;
    lane.reset();
    if (started++ < count) lane.emplace(address, queue, &lane);
  }
  return passes;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view{argv[1]} == "--version") {
    std::cout << "grpc++ " << grpc::Version() << '\n';
    return 0;
  }
  if (argc != 3) {
    std::cerr << "usage: bench_grpcpp grpc PORT\n";
    return 2;
  }
  const std::string address = std::string{"ipv4:127.0.0.1:"} + argv[2];
  grpc::CompletionQueue queue;
  for (long count = 0; std::cin >> count;) {
    std::cout << run(address, queue, count) << '\n' << std::flush;
  }
}
