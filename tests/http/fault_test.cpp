// Targets that misbehave, over HTTP, HTTPS and HTTP/2, and an agent that is unwell.

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include <probekit/http_get.hpp>
#include <probekit/prober.hpp>

#include "scene.hpp"
#include "support/eventually.hpp"
#include "support/heap_watch.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

namespace http_test {
namespace {

pk::Result stall_after(Wire wire, const std::string& bytes) {
  std::atomic<bool> sent = false;
  const Scene scene{wire, [&](Connection& peer) {
                      peer.send(bytes);
                      sent = true;
                      peer.read_all();
                    }};
  Stopwatch attempt{scene.get};
  attempt.run_until([&] { return sent.load(); });
  pk::Result result = attempt.expire();
  attempt.run_until([&] { return scene.server.open_connections() == 0; });
  return result;
}

TEST_CASE("a port that refuses or never accepts, and a handshake that stalls") {
  const auto scheme = GENERATE(pk::Scheme::http, pk::Scheme::https);
  const support::LeakCheck leaks;
  {
    const support::RefusingPort refusing;
    const pk::Result refused = run(pk::HttpGet{.port = refusing.port(), .scheme = scheme});
    check_verdict(refused, Status::failure, Reason::refused);
    CHECK_THAT(refused.message, StartsWith("Get \"http") && ContainsSubstring("refused"));

    const support::StalledPort stalled;
    const support::Server silent{[](Connection& peer) { peer.hold(); }};
    for (const int port : {stalled.port(), silent.port()}) {
      check_verdict(Stopwatch{{.port = port, .scheme = scheme}}.expire(), Status::failure,
                    Reason::timeout);
    }
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("silence fails before the head, and gives no verdict in the body") {
  const Wire wire = GENERATE(Wire::http, Wire::https, Wire::h2c, Wire::h2);
  const support::LeakCheck leaks;
  check_verdict(stall_after(wire, ""), Status::failure, Reason::timeout);
  check_verdict(stall_after(wire, opening(wire, "9223372036854775807")), Status::unknown,
                Reason::broken_body);
  CHECK(leaks.found() == "");
}

TEST_CASE("one byte at a time does not push the deadline back") {
  const Wire wire = GENERATE(Wire::http, Wire::https, Wire::h2c, Wire::h2);
  const support::LeakCheck leaks;
  {
    const Scene scene{wire, [wire](Connection& peer) {
                        for (const char byte : opening(wire, "2")) {
                          if (!peer.send({&byte, 1}) || !peer.pause(100ms)) return;
                        }
                      }};
    check_verdict(pk::check(scene.get, 250ms), Status::failure, Reason::timeout);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a close or a reset after every byte of a good reply") {
  const Wire wire = GENERATE(Wire::http, Wire::https, Wire::h2c, Wire::h2);
  const bool by_reset = GENERATE(false, true);
  const std::string good = opening(wire, "2");
  const std::size_t head_size = good.size() - (is_http2(wire) ? 11 : 2);
  const support::LeakCheck leaks;
  {
    const Scene scene{wire, [&](Connection& peer) {
                        peer.send(good.substr(0, static_cast<std::size_t>(peer.index())));
                        if (by_reset) return peer.reset();
                        peer.shutdown_send();
                        peer.read_all();
                      }};
    asio::io_context io;
    pk::Prober prober{io.get_executor(), scene.get};
    for (std::size_t sent = 0; sent < good.size(); ++sent) {
      CAPTURE(wire, by_reset, sent);
      const pk::Result result = run(io, prober);
      if (sent < head_size) {
        check_verdict(result, Status::failure, Reason::connection_lost);
      } else {
        check_verdict(result, Status::unknown, Reason::broken_body);
      }
    }
    check_verdict(run(io, prober), Status::success);
  }
  CHECK(leaks.found() == "");
}

struct Flood {
  std::string name;
  bool http2;
  std::string front;
  std::string repeated;
  Status status;
  Reason reason;
};

std::vector<Flood> floods() {
  const std::string line = "HTTP/1.1 200 OK\r\n";
  const std::string chunked = line + "Transfer-Encoding: chunked\r\n\r\n";
  const std::string hello = frame(settings, 0, 0);
  const std::string filler(120, 'a');
  return {
      {"one header", false, line + "A: ", "a", Status::failure, Reason::protocol},
      {"headers", false, line, "A: " + filler + "\r\n", Status::failure, Reason::protocol},
      {"1xx", false, "", "HTTP/1.1 103 " + filler + "\n\n", Status::failure, Reason::protocol},
      {"chunks", false, chunked, "1\r\na\r\n", Status::success, Reason::none},
      {"one chunk line", false, chunked, "0", Status::unknown, Reason::broken_body},
      {"trailers", false, chunked + "0\r\n", "A: 1\r\n", Status::unknown, Reason::broken_body},
      {"body", false, line + "\r\n", "a", Status::success, Reason::none},
      {"PING", true, hello, frame(ping, 0, 0, "12345678"), Status::failure, Reason::protocol},
      {"SETTINGS", true, hello, hello, Status::failure, Reason::protocol},
      {"1xx", true, hello, h2_head("103", field("a", filler)), Status::failure, Reason::protocol},
      {"CONTINUATION", true, hello + frame(headers, 0, 1, field(":status", "200")),
       frame(9, 0, 1, field("a", filler)), Status::failure, Reason::protocol},
      {"DATA", true, hello + h2_head("200"), frame(data, 0, 1, filler), Status::success,
       Reason::none},
  };
}

support::Script floods_with(const std::string& front, const std::string& repeated) {
  std::string block;
  while (block.size() < 16'000) block += repeated;
  return [front, block](Connection& peer) {
    for (bool open = peer.send(front); open;) open = peer.send(block);
  };
}

TEST_CASE("an endless reply ends by itself, in bounded memory") {
  const bool secure = GENERATE(false, true);
  const support::LeakCheck leaks;
  for (const Flood& flood : floods()) {
    CAPTURE(flood.name, flood.http2, secure);
    const Wire plain = flood.http2 ? Wire::h2c : Wire::http;
    const Wire encrypted = flood.http2 ? Wire::h2 : Wire::https;
    const Scene scene{secure ? encrypted : plain, floods_with(flood.front, flood.repeated)};
    Stopwatch attempt{scene.get};
    support::HeapWatch heap;
    attempt.run_until([&] {
      heap.sample();
      return attempt.result.has_value();
    });
    check_verdict(*attempt.result, flood.status, flood.reason);
    CHECK(heap.growth() < 2'000'000);
    attempt.run_until([&] { return scene.server.open_connections() == 0; });
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a flood that only the deadline ends does not starve another probe") {
  const Wire wire = GENERATE(Wire::h2c, Wire::h2);
  const support::LeakCheck leaks;
  {
    std::atomic<bool> begun = false;
    const auto flood = floods_with(frame(settings, 0, 0), frame(42, 0, 0, "ignored"));
    const Scene noisy{wire, [&](Connection& peer) {
                        begun = true;
                        flood(peer);
                      }};
    const support::Server healthy{reply(200)};
    Stopwatch attempt{noisy.get};
    attempt.run_until([&] { return begun.load(); });

    pk::Prober other{attempt.io.get_executor(), pk::HttpGet{.port = healthy.port()}};
    std::optional<pk::Result> beside;
    other.async_check(1h, [&](pk::Result outcome) { beside = std::move(outcome); });
    attempt.run_until([&] { return beside.has_value(); });
    check_verdict(*beside, Status::success);
    CHECK_FALSE(attempt.result);
    check_verdict(pk::check(noisy.get, 200ms), Status::failure, Reason::timeout);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("GOAWAY, RST_STREAM and wrong lengths in HTTP/2") {
  const Wire wire = GENERATE(Wire::h2c, Wire::h2);
  const std::string hello = frame(settings, 0, 0);
  const std::string refusal = hello + frame(goaway, 0, 0, word(0) + word(0));
  const auto told = [wire](const std::string& bytes) { return run(Scene{wire, says(bytes)}.get); };
  const support::LeakCheck leaks;

  check_verdict(told(refusal), Status::failure, Reason::connection_lost);
  check_verdict(told(hello + frame(goaway, 0, 0, word(1) + word(0)) + opening(wire, "2")),
                Status::success);
  check_verdict(told(hello + frame(reset, 0, 1, word(2))), Status::failure,
                Reason::connection_lost);
  check_verdict(told(opening(wire, "3") + frame(reset, 0, 1, word(2))), Status::unknown,
                Reason::broken_body);
  check_verdict(told(opening(wire, "3") + frame(data, end_stream, 1)), Status::unknown,
                Reason::broken_body);
  check_verdict(told(opening(wire, "1")), Status::unknown, Reason::broken_body);
  {
    // A server that is handing over to its successor gets the request again.
    const Scene reloading{wire, [&](Connection& peer) {
                            says(peer.index() == 0 ? refusal : opening(wire, "2"))(peer);
                          }};
    check_verdict(run(reloading.get), Status::success);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("with no descriptors the attempt is unknown, and the next one passes") {
  const Wire wire = GENERATE(Wire::http, Wire::https, Wire::h2);
  const Scene scene{wire, says(opening(wire, "2"))};
  asio::io_context io;
  pk::Prober prober{io.get_executor(), scene.get};
  check_verdict(run(io, prober), Status::success);
  REQUIRE(support::eventually([&] { return scene.server.open_connections() == 0; }));
  pk::Result starved;
  {
    const support::DescriptorShortage shortage;
    starved = run(io, prober);
  }
  check_verdict(starved, Status::unknown, Reason::out_of_resources);
  check_verdict(run(io, prober), Status::success);
}

TEST_CASE("cancelling after any number of steps gives unknown, and closes the connection") {
  const Wire wire = GENERATE(Wire::http, Wire::h2);
  const std::string moved = is_http2(wire) ? frame(settings, 0, 0) +
                                                 h2_head("302", field("location", "/next")) +
                                                 frame(data, end_stream, 1)
                                           : redirect("/next");
  const Scene scene{wire, says(moved)};
  for (int steps = 0; steps < 10; ++steps) {
    asio::io_context io;
    pk::Prober prober{io.get_executor(), scene.get};
    pk::Result result;
    prober.async_check(patience, [&](pk::Result outcome) { result = std::move(outcome); });
    for (int i = 0; i < steps; ++i) io.run_one();
    prober.cancel();
    io.run();
    check_verdict(result, Status::unknown, Reason::cancelled);
    CHECK(support::eventually([&] { return scene.server.open_connections() == 0; }));
  }
}

}  // namespace
}  // namespace http_test
