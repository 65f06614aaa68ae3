// The protocol, without sockets: requests, replies and their verdicts.

#include <probekit/detail/grpc/call.hpp>

#include <chrono>
#include <cstdlib>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "wire.hpp"

namespace {

namespace pk = probekit;
namespace rpc = probekit::detail::grpc;
using namespace std::chrono_literals;

const rpc::Request& plain_request() {
  static const rpc::Request request = *rpc::make_request("localhost:1", "", {});
  return request;
}

pk::Result judge(std::string_view reply, std::size_t piece = std::string::npos) {
  rpc::Call call;
  REQUIRE_FALSE(call.start(plain_request(), 1s).empty());
  for (; !reply.empty(); reply.remove_prefix(std::min(piece, reply.size()))) {
    (void)call.receive(reply.substr(0, piece));
  }
  call.closed(pk::Reason::connection_lost, "EOF");
  return rpc::verdict(call.outcome().value_or(rpc::Outcome{}), 1s);
}

struct ReplyCase {
  std::string name;
  std::string frames;
  int code;
  std::string says;
};

void check_replies(const std::vector<ReplyCase>& cases) {
  for (const auto& [name, frames, code, says] : cases) {
    for (const std::size_t piece : {std::string::npos, std::size_t{1}, std::size_t{7}}) {
      CAPTURE(name, piece);
      const pk::Result result = judge(wire::settings() + frames, piece);
      CHECK(result.status ==
            (says == "service healthy" ? pk::Status::success : pk::Status::failure));
      CHECK(result.code == code);
      CHECK_THAT(result.message, ContainsSubstring(says));
    }
  }
}

std::string trailers_only(const std::string& code, const std::string& description) {
  return wire::trailers({{":status", "200"},
                         {"content-type", "application/grpc"},
                         {"grpc-status", code},
                         {"grpc-message", description}});
}

/// Lets nghttp2 allocate a given number of times.
struct Ration {
  int left = 0;

  static bool grant(void* self) { return static_cast<Ration*>(self)->left-- > 0; }

  // NOLINTBEGIN(*-no-malloc, *-owning-memory)
  nghttp2_mem allocator() {
    return {this,
            [](std::size_t size, void* self) { return grant(self) ? std::malloc(size) : nullptr; },
            [](void* memory, void*) { std::free(memory); },
            [](std::size_t count, std::size_t size, void* self) {
              return grant(self) ? std::calloc(count, size) : nullptr;
            },
            [](void* memory, std::size_t size, void* self) {
              return grant(self) ? std::realloc(memory, size) : nullptr;
            }};
  }
  // NOLINTEND(*-no-malloc, *-owning-memory)
};

}  // namespace

TEST_CASE("replies that grpc-go accepts pass, however they are split") {
  using namespace wire;
  const std::string ok = "service healthy";
  const std::string rest = serving() + status("0");
  const auto head_with = [](const std::string& name, const std::string& value) {
    return headers({{":status", "200"}, {"content-type", "application/grpc"}, {name, value}});
  };
  check_replies({
      {"plain", head() + rest, 0, ok},
      {"subtype", headers({{":status", "200"}, {"content-type", "application/grpc+proto"}}) + rest,
       0, ok},
      {"message in pieces",
       head() + data(hex("0000")) + data("") + data(hex("00000208")) + data(hex("01")) +
           status("0"),
       0, ok},
      {"padding", head() + data(hex("02") + message(hex("0801")) + hex("0000"), 8) + status("0"), 0,
       ok},
      {"control frames", ping() + frame(99, 0, 0, "?") + head() + settings() + rest, 0, ok},
      {"graceful GOAWAY", goaway(1) + head() + rest, 0, ok},
      {"reset afterwards", head() + rest + reset(0) + "junk", 0, ok},
      {"connection header", head_with("connection", " close ") + rest, 0, ok},
      {"wrong length", head_with("content-length", "1") + rest, 0, ok},
      {"early status", head_with("grpc-status", "5") + rest, 0, ok},
      {"binary metadata", head_with("a-bin", "AQ==") + rest, 0, ok},
      {"1xx", headers({{":status", "100"}}) + headers({{":status", "103"}}) + head() + rest, 0, ok},
      {"HTTP 503", headers({{":status", "503"}, {"content-type", "application/grpc"}}) + rest, 0,
       ok},
      {"signed status", head() + serving() + status("+0"), 0, ok},
  });
}

TEST_CASE("a server's status gives the kubelet's message") {
  using namespace wire;
  const auto answer = [](const char* protobuf) {
    return head() + data(message(hex(protobuf))) + status("0");
  };
  check_replies({
      {"empty", answer(""), 0, "service unhealthy (responded with \"UNKNOWN\")"},
      {"not serving", answer("0802"), 0, "(responded with \"NOT_SERVING\")"},
      {"no such service", answer("0803"), 0, "(responded with \"SERVICE_UNKNOWN\")"},
      {"new status", answer("0807"), 0, "(responded with \"7\")"},
      {"not found", trailers_only("5", "no%20such%zz%E2%9C%93%"), 5,
       "error: health rpc probe failed: rpc error: code = NotFound desc = no such%zz✓%"},
      {"unimplemented", trailers_only("12", "what?"), 12,
       "error: this server does not implement the grpc health protocol (grpc.health.v1.Health): "
       "what?"},
      {"deadline", trailers_only("4", ""), 4, "timeout: health rpc did not complete within 1s"},
      {"new code", trailers_only("99", ""), 99, "code = Code(99)"},
      {"error after a message", head() + serving() + status("14"), 14, "code = Unavailable"},
  });
}

TEST_CASE("replies that grpc-go refuses fail with its code") {
  using namespace wire;
  const auto http = [](const char* code) { return trailers({{":status", code}}); };
  check_replies({
      {"400", http("400"), 13, "400 (Bad Request); malformed header: missing HTTP content-type"},
      {"401", http("401"), 16, "Unauthenticated"},
      {"403", http("403"), 7, "PermissionDenied"},
      {"404", http("404"), 12, "does not implement"},
      {"429", http("429"), 14, "Unavailable"},
      {"503", http("503"), 14, "Unavailable"},
      {"500", http("500"), 2, "Unknown"},
      {"1xx that ends the stream", http("103"), 13, "END_STREAM"},
      {"503 without grpc-status",
       trailers({{":status", "503"}, {"content-type", "application/grpc"}}), 14,
       "503 (Service Unavailable)"},
      {"503 with grpc-status",
       trailers({{":status", "503"}, {"content-type", "application/grpc"}, {"grpc-status", "5"}}),
       5, "NotFound"},
      {"html", headers({{":status", "200"}, {"content-type", "text/html"}}), 2, "\"text/html\""},
      {"grpc-web", headers({{":status", "200"}, {"content-type", "application/grpc-web"}}), 2,
       "unexpected content-type"},
      {"no HTTP status", headers({{"content-type", "application/grpc"}}), 13, "missing status"},
      {"bad HTTP status", http("2x0"), 13, "non-numeric"},
      {"capital", headers({{":status", "200"}, {"A", "b"}}), 13, "invalid header field name"},
      {"control byte", headers({{":status", "200"}, {"a", "\n"}}), 13, "field value"},
      {"late pseudo-header", headers({{"a", "b"}, {":status", "200"}}), 13, "after regular"},
      {"second head", head() + head(), 13, "in the middle of a stream"},
      {"no status", head() + serving() + trailers({{"a", "b"}}), 2, "code = Unknown"},
      {"bad status", head() + serving() + status("ok"), 13, "malformed grpc-status"},
      {"bad base64", head() + serving() + trailers({{"grpc-status", "0"}, {"a-bin", "!"}}), 13,
       "malformed a-bin"},
      {"no trailers", head() + data(message(hex("0801")), end_stream), 13, "without sending"},
      {"no message", head() + status("0"), 13, "no response message"},
      {"two messages", head() + serving() + serving() + status("0"), 13, "second response"},
      {"half a message", head() + serving() + data(hex("00")) + status("0"), 13, "unexpected EOF"},
      {"undecodable", head() + data(message(hex("08"))), 13, "failed to unmarshal"},
      {"compressed", head() + data(message(hex("0801"), 1)), 13, "compressed flag set"},
      {"odd format", head() + data(message("", 2)), 13, "payload format 2"},
      {"too large", head() + data(hex("0000400001")), 8, "larger than max (4194305 vs. 4194304)"},
      {"refused", reset(7), 14, "RST_STREAM with error code: REFUSED_STREAM"},
      {"cancelled", head() + reset(8), 1, "Canceled"},
      {"calm", reset(11), 8, "ENHANCE_YOUR_CALM"},
      {"flow control", reset(3), 8, "FLOW_CONTROL_ERROR"},
      {"insecure", reset(12), 7, "INADEQUATE_SECURITY"},
      {"reset", head() + serving() + reset(0), 13, "NO_ERROR"},
      {"GOAWAY", goaway(0, 11), 14, "GOAWAY with ENHANCE_YOUR_CALM"},
      {"GOAWAY, then gone", goaway(1, 2), 14, "EOF, after http2: server sent GOAWAY"},
      {"bad HPACK", frame(1, end_headers, 1, hex("ff7f")), 14, "COMPRESSION_ERROR"},
      {"huge frame", hex("ffffff000000000001"), 14, "FRAME_SIZE_ERROR"},
  });
}

TEST_CASE("a stream that the server cancels at the deadline has timed out") {
  const auto late = [](const std::string& frames) {
    rpc::Call call;
    (void)call.start(plain_request(), 1s);
    (void)call.receive(wire::settings() + frames);
    return rpc::verdict(rpc::past_deadline(call.outcome().value_or(rpc::Outcome{})), 1s);
  };
  CHECK(late(wire::reset(8)).reason == pk::Reason::timeout);
  CHECK(late(wire::reset(8)).message == "timeout: health rpc did not complete within 1s");
  CHECK(late(wire::reset(2)).reason == pk::Reason::connection_lost);
  CHECK(late(trailers_only("1", "")).reason == pk::Reason::bad_status);
}

TEST_CASE("the response is decoded as Go's protobuf decodes it") {
  const auto decode = [](const std::string& digits) {
    return rpc::decode_response(wire::hex(digits)).value_or(-99);
  };
  CHECK(decode("120361626308011805") == 1);
  CHECK(decode("08020801") == 1);
  CHECK(decode("88008100") == 1);
  CHECK(decode("088180808010") == 1);
  CHECK(decode("08ffffffffffffffffff01") == -1);
  CHECK(decode("08010a0102") == 1);
  CHECK(decode("0d01000000") == 0);
  CHECK(decode("0801110000000000000000") == 1);
  CHECK(decode("08011308021b1c14") == 1);
  CHECK(decode("0801f8ffffff0f00") == 1);
  CHECK(decode(wire::repeated("13", 10'000) + wire::repeated("14", 10'000)) == 0);
  CHECK(decode(wire::repeated("13", 10'001) + wire::repeated("14", 10'001)) == -99);
  for (const char* bad :
       {"08", "0880", "0001", "0e", "0f", "14", "13", "131c", "120561", "1100", "1d00",
        "08ffffffffffffffffff02", "808080801000", "12ffffffffffffffff7f"}) {
    CAPTURE(bad);
    CHECK(decode(bad) == -99);
  }
}

TEST_CASE("requests are encoded as the protocol says") {
  CHECK(rpc::encode_request("") == wire::message(""));
  CHECK(rpc::encode_request("ab") == wire::message(wire::hex("0a026162")));
  const std::string name(200, 's');
  CHECK(rpc::encode_request(name) == wire::message(wire::hex("0ac801") + name));

  CHECK(rpc::encode_timeout(-1s) == "1n");
  CHECK(rpc::encode_timeout(99'999'999ns) == "99999999n");
  CHECK(rpc::encode_timeout(100'000'001ns) == "100001u");
  CHECK(rpc::encode_timeout(100s) == "100000m");
  CHECK(rpc::encode_timeout(pk::Duration::max()) == "2562048H");

  CHECK(pk::detail::unpadded_base64("f") == "Zg");
  CHECK(pk::detail::unpadded_base64("fo") == "Zm8");
  CHECK(pk::detail::unpadded_base64("foo\xff\xfe\xfd") == "Zm9v//79");
}

TEST_CASE("metadata that would break the request is refused without showing its value") {
  for (const pk::Header& entry : std::vector<pk::Header>{{"", "hunter2"},
                                                         {":path", "hunter2"},
                                                         {"a b", "hunter2"},
                                                         {"TE", "hunter2"},
                                                         {"grpc-timeout", "hunter2"},
                                                         {"a", "hunter2\r\nb: c"},
                                                         {"a", "hunter2é"}}) {
    const auto request = rpc::make_request("a:1", "", {entry});
    REQUIRE_FALSE(request);
    CHECK_THAT(request.error().message, StartsWith("gRPC metadata \"" + entry.name + '"'));
    CHECK_THAT(request.error().message, !ContainsSubstring("hunter2"));
  }
  CHECK_FALSE(rpc::make_request("a:1", "\xff", {}));
}

TEST_CASE("a good reply passes after any number of empty or unknown frames") {
  using namespace wire;
  const std::string noise = repeated(GENERATE(frame(99, 0, 0), data("")), 20'000);
  CHECK(judge(settings() + head() + noise + serving() + status("0")));
}

TEST_CASE("a message of the largest size passes, and a long description is cut") {
  std::string bytes =
      wire::message(wire::hex("080112f9ffff01") + std::string((4U << 20U) - 7, 'x'));
  std::string reply = wire::settings() + wire::head();
  for (std::size_t i = 0; i < bytes.size(); i += 16'000)
    reply += wire::data(bytes.substr(i, 16'000));
  CHECK(judge(reply + wire::status("0"), 16'000).status == pk::Status::success);

  const auto result = judge(wire::settings() + trailers_only("5", std::string(16'000, 'x')));
  CHECK_THAT(result.message, EndsWith("desc = " + std::string(pk::max_output_size, 'x')));
}

TEST_CASE("floods end the call") {
  using namespace wire;
  for (const std::size_t piece : {std::string::npos, std::size_t{100}}) {
    CHECK_THAT(judge(settings() + repeated(ping(), 2000), piece).message,
               EndsWith("too many control frames"));
    CHECK_THAT(judge(repeated(settings(), 2000), piece).message,
               EndsWith("too many control frames"));
  }
  // One byte stands for a whole entry of the dynamic table.
  const std::string bomb =
      '\x40' + literal("a") + literal(std::string(4000, 'b')) + std::string(12'000, '\xbe');
  CHECK_THAT(judge(settings() + frame(1, end_headers, 1, bomb)).message,
             EndsWith("header list larger than 10 MiB"));
}

TEST_CASE("running out of memory at any point inside nghttp2 is never a failure") {
  int unknowns = 0;
  for (int allowed = 0;; ++allowed) {
    Ration ration{allowed};
    nghttp2_mem allocator = ration.allocator();
    rpc::Call call{std::make_shared<probekit::detail::h2::Session>(&allocator)};
    (void)call.start(plain_request(), 1s);
    (void)call.receive(wire::settings() + wire::ping());
    (void)call.receive(wire::good_reply());
    REQUIRE(call.outcome());
    const pk::Result result = rpc::verdict(call.outcome().value_or(rpc::Outcome{}), 1s);
    if (result) break;
    CAPTURE(allowed, result);
    REQUIRE(result.status == pk::Status::unknown);
    REQUIRE(result.reason == pk::Reason::out_of_resources);
    ++unknowns;
  }
  CHECK(unknowns > 5);
}
