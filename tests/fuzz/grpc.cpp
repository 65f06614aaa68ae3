// A server's HTTP/2 frames, and the protobuf inside them.

#include <probekit/detail/grpc/call.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

namespace rpc = probekit::detail::grpc;
using probekit::Result;

void require(bool holds) {
  if (!holds) std::abort();
}

Result judge(std::string_view reply, std::size_t piece) {
  constexpr std::chrono::seconds timeout{1};
  const rpc::Request request{"localhost:1", rpc::encode_request("service")};
  rpc::Call call;
  std::size_t sent = call.start(request, timeout).size();
  for (; !reply.empty(); reply.remove_prefix(std::min(piece, reply.size()))) {
    sent += call.receive(reply.substr(0, piece)).size();
  }
  call.closed(probekit::Reason::connection_lost, "EOF");
  require(call.outcome().has_value());
  Result result = rpc::verdict(call.outcome().value_or(rpc::Outcome{}), timeout);
  require(sent < 32'768);
  require(result.status != probekit::Status::unknown);
  require(result.message.size() < probekit::max_output_size + 256);
  require(result ? call.connected() && result.code == 0 : result.reason != probekit::Reason::none);
  return result;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);  // NOLINT(*-pointer-arithmetic)

  // nghttp2 reports a violation only after the whole piece, so one piece may see further.
  const Result whole = judge(input, input.size());
  const Result bytewise = judge(input, 1);
  require(!bytewise || whole);

  // Whatever came before it, the last status wins.
  if (rpc::decode_response(input)) require(rpc::decode_response(input + "\x08\x02") == 2);

  require(probekit::detail::is_base64(probekit::detail::unpadded_base64(input)));
  require(rpc::decode_description(input).size() <= input.size());
  const std::string framed = rpc::encode_request(input);
  require(rpc::declared_size(framed) == framed.size() - rpc::prefix_size);
  require(rpc::decode_response(std::string_view{framed}.substr(rpc::prefix_size)) == 0);
  return 0;
}
