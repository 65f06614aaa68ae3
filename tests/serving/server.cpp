// The endpoint on real sockets: limits, faults and lifetimes.

#include <fcntl.h>

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <probekit/http_get.hpp>
#include <probekit/testing/fakes.hpp>

#include "helpers.hpp"
#include "support/eventually.hpp"
#include "support/resources.hpp"

namespace serving {
namespace {

std::string large_page() { return std::string(std::size_t{24} << 20U, 'x'); }

std::set<int> open_sockets() {
  std::set<int> sockets;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    if (entry.is_socket()) sockets.insert(std::stoi(entry.path().filename()));
  }
  return sockets;
}

TEST_CASE("a server on its own thread answers probes and leaves nothing behind", "[threads]") {
  std::thread{[] {}}.join();  // ThreadSanitizer starts a thread of its own beside the first.
  const support::LeakCheck leaks;
  std::uint16_t port = 0;
  {
    const auto server = started(pk::HealthServer::start({.readyz = {failing("db", "down")}}));
    port = server.port();
    CHECK(pk::check(pk::HttpGet{.port = port, .path = "/livez"}, 20s).output == "ok");
    CHECK(pk::check(pk::HttpGet{.port = port, .path = "/readyz"}, 20s).code == 500);
  }
  CHECK(leaks.found() == "");
  CHECK(pk::HealthServer::start({.port = port}));
}

TEST_CASE("it listens on 127.0.0.1 alone unless told otherwise") {
  const Stepped usual;
  CHECK(Client{usual.server->port()}.connected());
  CHECK_FALSE(Client{usual.server->port(), "127.0.0.2"}.connected());
  const std::string address = GENERATE("127.0.0.2", "::1");
  const Stepped other{{.address = address}};
  CHECK(Client{other.server->port(), address}.connected());
}

TEST_CASE("options that cannot work are refused by name") {
  const auto refusal = [](pk::HealthServerOptions options) {
    const auto server = pk::HealthServer::start(std::move(options));
    return server ? "started" : server.error().message;
  };
  CHECK(refusal({.address = ""}) == R"(address must be an IP address or localhost, not "")");
  CHECK_THAT(refusal({.address = "[::1]"}), StartsWith("address must be"));
  CHECK_THAT(refusal({.max_request_size = 0}), StartsWith("max_request_size"));
  CHECK_THAT(refusal({.max_connections = 0}), StartsWith("max_connections"));
  CHECK_THAT(refusal({.idle_timeout = 0s}), StartsWith("idle_timeout"));
  CHECK_THAT(refusal({.total_timeout = -1s}), StartsWith("total_timeout"));
  CHECK_THAT(refusal({.monitors = {nullptr}}), StartsWith("monitors"));
  CHECK(refusal({.livez = {passing("")}}) == "livez: a check has no name");
  CHECK(refusal({.livez = {{.name = "a"}}}) == R"(livez: check "a" has nothing to run)");
  CHECK(refusal({.readyz = {passing("a"), passing("a")}}) ==
        R"(readyz: there is already a check named "a")");
  const Stepped first;
  CHECK_THAT(refusal({.port = first.server->port()}), EndsWith("address already in use"));
}

TEST_CASE("starting without descriptors is an error, not an exception") {
  const support::LeakCheck leaks;
  {
    const support::DescriptorShortage shortage{GENERATE(0, 1)};
    const auto server = pk::HealthServer::start({});
    REQUIRE_FALSE(server);
    CHECK_THAT(server.error().message, ContainsSubstring("many open files"));
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a client that is still sending gets its refusal", "[threads]") {
  const auto server = started(pk::HealthServer::start({}));
  const Client client{server.port()};
  CHECK(client.send("GET /" + std::string(500'000, 'a')));
  CHECK(summary(client.read_all()) == "431 request too large\n");
  const std::string more(65536, 'a');
  CHECK(support::eventually([&] { return !client.send(more); }, 4s));
}

TEST_CASE("a silent client is closed at the idle timeout") {
  Stepped test{{.idle_timeout = 5s}};
  const Client client = test.accepted();
  test.clock.advance(5s - 1ms);
  CHECK_FALSE(client.has_news());
  test.clock.advance(1ms);
  CHECK(client.read_all() == "");
}

TEST_CASE("a client that dribbles is closed at the total timeout") {
  Stepped test{{.idle_timeout = 1h, .total_timeout = 30s}};
  const Client client = test.accepted();
  client.send("GET /");
  for (int second = 0; second < 30; ++second) {
    REQUIRE_FALSE(client.has_news());
    client.send("a");
    test.clock.advance(1s);
  }
  CHECK(client.read_all() == "");
}

TEST_CASE("a large reply arrives whole, and a reader that leaves early costs nothing",
          "[threads]") {
  const auto server = started(pk::HealthServer::start({.metrics = large_page}));
  const support::LeakCheck leaks;
  Client{server.port()}.send(request_for("/metrics"));
  CHECK(ask(server.port(), "/metrics").size() == 4 + large_page().size());
  CHECK(leaks.found() == "");
}

TEST_CASE("a client that has gone raises no SIGPIPE") {
  const support::LeakCheck leaks;
  {
    bool asked = false;
    Stepped test{{.metrics = [&asked] {
      asked = true;
      return large_page();
    }}};
    const int idle = support::Resources::now().descriptors;
    Client{test.server->port()}.send(request_for("/metrics"));
    CHECK(test.until([&] { return asked && support::Resources::now().descriptors == idle; }));
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a client that never reads is closed") {
  Stepped test{{.metrics = large_page}};
  const Client client = test.accepted();
  client.send(request_for("/metrics"));
  REQUIRE(test.until_news(client));
  test.clock.advance(30s);
  const std::string reply = client.read_all();
  CHECK(reply.starts_with("HTTP/1.1 200"));
  CHECK(reply.size() < large_page().size());
}

TEST_CASE("a full server makes a newcomer wait, then closes the slowest for it") {
  Stepped test{{.max_connections = 2}};
  const Client oldest = test.accepted();
  test.clock.advance(10ms);
  const Client younger = test.accepted();
  const Client newcomer{test.server->port()};
  newcomer.send(request_for("/livez"));
  test.clock.advance(200ms);
  CHECK_FALSE(newcomer.has_news());
  CHECK_FALSE(oldest.has_news());
  oldest.send("G");
  test.clock.advance(100ms);
  REQUIRE(test.until_news(newcomer));
  CHECK(summary(newcomer.read_all()) == "200 ok");
  CHECK(oldest.read_all() == "");
  test.clock.advance(1s);
  CHECK_FALSE(younger.has_news());
}

TEST_CASE("out of descriptors, it rests and then recovers") {
  Stepped test;
  const Client client{test.server->port()};
  client.send(request_for("/livez"));
  {
    const support::DescriptorShortage shortage;
    REQUIRE(test.io.run_one_for(10s) == 1);
    CHECK(test.io.poll_one() == 0);
    test.clock.advance(1s);
    CHECK_FALSE(client.has_news());
  }
  test.clock.advance(50ms);
  REQUIRE(test.until_news(client));
  CHECK(summary(client.read_all()) == "200 ok");
}

TEST_CASE("no child inherits its sockets") {
  std::set<int> others = open_sockets();
  Stepped test;
  const Client client = test.accepted();
  others.insert(client.descriptor());
  std::vector<int> flags;
  for (const int socket : open_sockets()) {
    if (!others.contains(socket)) flags.push_back(::fcntl(socket, F_GETFD));
  }
  CHECK(flags == std::vector{FD_CLOEXEC, FD_CLOEXEC});
}

TEST_CASE("a check that throws costs one connection", "[threads]") {
  const pk::HealthServerOptions options{
      .readyz = {{"bad", []() -> pk::Expected<void> { throw std::runtime_error{"oops"}; }}}};
  SECTION("and propagates from run") {
    Stepped test{options};
    const Client first{test.server->port()};
    first.send(request_for("/readyz"));
    CHECK_THROWS_WITH(test.until_news(first), "oops");
    CHECK(first.read_all() == "");
    const Client second{test.server->port()};
    second.send(request_for("/livez"));
    REQUIRE(test.until_news(second));
    CHECK(summary(second.read_all()) == "200 ok");
  }
  SECTION("or is dropped on the server's own thread") {
    const auto server = started(pk::HealthServer::start(options));
    CHECK(ask(server.port(), "/readyz") == "no reply: ");
    CHECK(ask(server.port(), "/livez") == "200 ok");
  }
}

TEST_CASE("the server or its context may go first, at any step") {
  const int steps = GENERATE(range(0, 6));
  const bool context_first = GENERATE(false, true);
  const support::LeakCheck leaks;
  {
    auto io = std::make_unique<asio::io_context>();
    auto token = std::make_shared<int>();
    std::optional server{started(pk::HealthServer::start(
        io->get_executor(), {.metrics = [token] { return large_page(); }}))};
    const Client silent{server->port()};
    const Client asking{server->port()};
    asking.send(request_for("/metrics"));
    for (int step = 0; step < steps; ++step) io->poll_one();
    if (context_first) io.reset();
    server.reset();
    CHECK(token.use_count() == 1);
    if (io) io->run();
    CHECK(silent.read_all() == "");
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("under four threads, checks never overlap or outlive the server", "[threads]") {
  asio::io_context io;
  pk::Metrics metrics;
  pk::Monitor monitor{io.get_executor(), {.on_attempt = [&](const auto& r) { metrics.record(r); }}};
  std::atomic<int> inside = 0;
  std::atomic<int> runs = 0;
  std::atomic<bool> wrong = false;
  std::atomic<bool> gone = false;
  const auto alone = [&] {
    if (++inside != 1) wrong = true;
    std::this_thread::sleep_for(200us);
    if (gone) wrong = true;
    --inside;
    ++runs;
    return pk::Expected<void>{};
  };
  std::optional server{started(pk::HealthServer::start(
      io.get_executor(), {.livez = {{"alone", alone}}, .monitors = {&monitor}, .metrics = [&] {
                            return metrics.render();
                          }}))};
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&io] { io.run(); });
    threads.emplace_back([&runs, &wrong, port = server->port()] {
      while (runs < 200 && !wrong) {
        ask(port, "/livez");
        ask(port, "/metrics");
      }
    });
  }
  const pk::Probe probe{.handler = pk::testing::ScriptedStrategy{}, .period = 1ms};
  CHECK(support::eventually(
      [&] {
        monitor.remove("a");
        metrics.remove("a");
        monitor.add("a", {}, {.liveness = probe});
        return runs >= 200;
      },
      60s));
  monitor.remove("a");
  server.reset();
  gone = true;
  CHECK_FALSE(wrong.load());
  runs = 200;
  threads.clear();
  CHECK_FALSE(wrong.load());
}

}  // namespace
}  // namespace serving
