// Who owns a kept connection, and when it goes.

#include <array>
#include <set>
#include <thread>

#include <probekit/combinators.hpp>
#include <probekit/network.hpp>
#include <probekit/redis.hpp>

#include "rig.hpp"
#include "support/real_servers.hpp"
#include "support/resources.hpp"

using namespace keeping;

namespace {

struct Forgetful {
  pk::NetworkStep on_connected(const pk::NetworkEvent&) {
    return pk::NetworkStep::keep(pk::Result::success());
  }
  pk::NetworkStep on_data(const pk::NetworkEvent&) { return pk::NetworkStep::read(); }
};

/// It knows nothing of stale connections. Its message counts the attempts on this one.
struct Counting {
  int attempts = 0;

  pk::NetworkStep on_connected(const pk::NetworkEvent& event) { return on_reused(event); }
  pk::NetworkStep on_reused(const pk::NetworkEvent&) { return pk::NetworkStep::send("?"); }
  pk::NetworkStep on_data(const pk::NetworkEvent&) {
    return pk::NetworkStep::keep(pk::Result::success(std::to_string(++attempts)));
  }
};

/// Hands one prepared check to whoever asks.
struct PreparedOnce {
  pk::PreparedCheck check;

  pk::PreparedCheck prepare(const pk::Setup&) const { return check; }
};

}  // namespace

TEST_CASE("a conversation stays with its connection, and a new connection gets a new one") {
  const support::Server server{[](support::Connection& connection) {
    for (int i = 0; i < 3; ++i) connection.send(connection.read(1));
    connection.read(1);
  }};
  Repeated repeated{pk::Network<Counting>{.port = server.port(), .socket = kept}};
  std::string counts;
  for (int i = 0; i < 5; ++i) counts += repeated.check().message;
  CHECK(counts == "12312");

  CHECK(Repeated{pk::Network<Forgetful>{.port = server.port()}}.check());
  CHECK(Repeated{pk::Network<Forgetful>{.port = server.port(), .socket = kept}}.check().message ==
        "the conversation asked to keep its connection, but has no `on_reused`");
}

TEST_CASE("Redis logs in once for each connection") {
  const support::Redis redis{"requirepass secret"};
  const auto ask = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {support::program_path("redis-cli"), "-p",
                                 std::to_string(redis.port()), "-a", "secret"});
    const support::Process client{words};
    client.wait();
    return client.output();
  };
  Repeated repeated{pk::Redis{.port = redis.port(), .password = "secret", .socket = kept}};
  CHECK(repeated.successes(5) == 5);
  CHECK(ask({"client", "kill", "type", "normal"}) == "1\n");
  CHECK(repeated.successes(5) == 5);
  // Two are redis-cli's.
  CHECK_THAT(ask({"info", "commandstats"}), ContainsSubstring("cmdstat_auth:calls=4,"));
}

TEST_CASE("threads that share a prepared check have a connection each", "[threads]") {
  const support::Server server{replying()};
  PreparedOnce shared;
  {
    asio::io_context gone;
    shared.check = kept_get(server).prepare({gone.get_executor(), {}});
  }
  std::array<int, 3> successes{};
  std::vector<std::thread> threads;
  threads.reserve(successes.size());
  for (int& count : successes) {
    threads.emplace_back([&shared, &count] { count = Repeated{shared}.successes(20); });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(successes == std::array{20, 20, 20});
  CHECK(server.connections() == 3);
  CHECK(support::eventually([&] { return server.open_connections() == 0; }));
}

TEST_CASE("a kept connection closes with its context, though its owner lives on") {
  const support::Server server{replying()};
  std::optional<asio::io_context> io{std::in_place};
  int results = 0;
  pk::Prober prober{asio::make_strand(*io), kept_get(server)};
  pk::Monitor monitor{io->get_executor(), {.on_attempt = [&](const auto&) { ++results; }}};
  prober.async_check(30s, [&](const pk::Result&) { ++results; });
  REQUIRE(monitor.add("app", {}, {.readiness = {{.handler = kept_get(server), .timeout = 30s}}}));
  while (results < 2) io->run_one();
  CHECK(server.open_connections() == 2);
  io.reset();
  CHECK(support::eventually([&] { return server.open_connections() == 0; }));
}

TEST_CASE("a monitor closes the connections of a probe that no longer runs") {
  const support::Server server{replying()};
  Monitored rig;
  CHECK(rig.add(pk::all_of(kept_get(server), kept_get(server))));
  CHECK(rig.tick());
  CHECK(server.connections() == 2);
  CHECK(rig.kept_connections() == 2);

  bool has_work = false;
  SECTION("removed, from another thread") {
    std::thread{[&] { rig.monitor->remove("app"); }}.join();
  }
  SECTION("stopped") { rig.monitor->mark_stopped("app"); }
  SECTION("destroyed") { rig.monitor.reset(); }
  SECTION("restarted") {
    has_work = rig.monitor->mark_restarted("app", pk::Start::already_running);
  }
  SECTION("ejected") { has_work = static_cast<bool>(rig.monitor->eject("app", 1h)); }
  SECTION("replaced") {
    has_work = static_cast<bool>(
        rig.monitor->replace("app", {}, {.readiness = Monitored::probe(kept_get(server))}));
  }
  CHECK(rig.until([&] { return server.open_connections() == 0; }));
  rig.io.poll();
  CHECK(rig.io.stopped() == !has_work);
}

TEST_CASE("a startup probe that has passed keeps nothing") {
  const support::Server server{replying()};
  Monitored rig;
  REQUIRE(rig.monitor->add("app", {}, {.startup = Monitored::probe(kept_get(server))}));
  CHECK(rig.next());
  CHECK(rig.until([&] { return server.open_connections() == 0; }));
}

TEST_CASE("a monitor closes its end as soon as the server does, and waits for the tick") {
  const support::Server server{[](support::Connection& connection) {
    connection.read_request();
    connection.send(ok_reply);
    connection.shutdown_send();
    connection.read_all();
  }};
  Monitored rig;
  CHECK(rig.add(kept_get(server)));
  CHECK(rig.until([&] { return server.open_connections() == 0; }));
  CHECK(rig.kept_connections() == 0);
  CHECK(rig.results.size() == 1);
  CHECK(rig.tick());
}

TEST_CASE("connections that were made together reach their maximum age apart") {
  constexpr int targets = 30;
  const support::Server server{replying()};
  Monitored rig;
  pk::HttpGet get = kept_get(server);
  get.socket.max_age = 100s;
  for (int i = 0; i < targets; ++i) CHECK(rig.add(get, std::to_string(i)));
  std::vector<int> made;
  for (int tick = 1; tick <= 10; ++tick) {
    rig.clock.advance(10s);
    for (int i = 0; i < targets; ++i) CHECK(rig.next());
    made.push_back(server.connections() - targets);
  }
  CHECK(made[4] == 0);
  CHECK(made[9] == targets);
  CHECK(std::set<int>(made.begin(), made.end()).size() >= 4);
}

TEST_CASE("kept connections yield to attempts, and leave the host its share of descriptors") {
  constexpr std::size_t targets = 100;
  const support::Nginx nginx;
  Monitored rig;
  const pk::HttpGet get{.port = nginx.http_port(), .path = "/healthz", .socket = kept};
  CHECK(rig.add(get));
  const support::DescriptorShortage shortage{40};
  for (std::size_t i = 1; i < targets; ++i) CHECK(rig.add(get, std::to_string(i)));
  for (int tick = 0; tick < 3; ++tick) {
    rig.clock.advance(10s);
    for (std::size_t i = 0; i < targets; ++i) CHECK(rig.next());
    CHECK(rig.kept_connections() >= 20);
    CHECK(rig.kept_connections() <= 37);
  }
}

TEST_CASE("kept connections yield when the host takes the last descriptor") {
  const support::Nginx nginx;
  Monitored rig;
  pk::HttpGet get{.port = nginx.http_port(), .path = "/healthz", .socket = kept};
  for (int i = 0; i < 3; ++i) CHECK(rig.add(get, std::to_string(i)));
  const support::DescriptorShortage shortage;
  get.socket = {};
  CHECK(rig.add(get));
  CHECK(rig.kept_connections() < 3);
}
