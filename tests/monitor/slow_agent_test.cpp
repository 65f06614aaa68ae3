#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <list>
#include <optional>
#include <string>

#include <probekit/combinators.hpp>
#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/tcp_socket.hpp>

#include "rig.hpp"
#include "support/catch.hpp"
#include "support/ports.hpp"

// An agent that gets little CPU, with real sockets on the virtual clock.

namespace monitor_test {

using namespace monitor_rig;

namespace {

/// An HTTP server that the test moves on by hand, so that it keeps virtual time. It redirects
/// `/N` to `/N-1` after `hop`, and answers `/0` after `delay`.
class SteppedServer {
 public:
  explicit SteppedServer(pk::Duration delay, pk::Duration hop = {}) : delay_{delay}, hop_{hop} {
    REQUIRE(::listen(listener_.get(), 64) == 0);
    REQUIRE(::fcntl(listener_.get(), F_SETFL, O_NONBLOCK) == 0);
  }

  pk::HttpGet probe(int redirects) const {
    return {.port = support::local_port(listener_), .path = "/" + std::to_string(redirects)};
  }

  int final_requests() const { return final_requests_; }

  void step(pk::Duration now) {
    if (const int socket = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
        socket >= 0) {
      clients_.push_back({support::Descriptor{socket}});
    }
    std::erase_if(clients_, [&](Client& client) { return serve(client, now); });
  }

 private:
  struct Client {
    support::Descriptor socket;
    std::optional<pk::Duration> asked_at{};
    int redirects_left{0};
  };

  bool serve(Client& client, pk::Duration now) {
    const auto reply = [&](const std::string& head) {
      const std::string bytes = "HTTP/1.1 " + head + "\r\nContent-Length: 0\r\n\r\n";
      ::send(client.socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      return true;
    };
    std::array<char, 1024> request{};
    const auto size = ::recv(client.socket.get(), request.data(), request.size(), MSG_DONTWAIT);
    if (size == 0) return true;
    if (size > 0) {
      client.redirects_left = request[sizeof "GET /" - 1] - '0';
      client.asked_at = now;
      final_requests_ += client.redirects_left == 0 ? 1 : 0;
    }
    const int left = client.redirects_left;
    if (!client.asked_at || now - *client.asked_at < (left > 0 ? hop_ : delay_)) return false;
    return reply(left > 0 ? "302 Found\r\nLocation: /" + std::to_string(left - 1) : "200 OK");
  }

  support::Descriptor listener_ = support::bind_socket("127.0.0.1", 0);
  std::list<Client> clients_;
  pk::Duration delay_;
  pk::Duration hop_;
  int final_requests_{0};
};

enum class Agent { idle, quota, polled };

/// Whether the agent runs in the 5 ms that end at `time`.
bool gets_cpu(Agent agent, pk::Duration time) {
  return agent == Agent::idle || time % 100ms < (agent == Agent::quota ? 10ms : 5ms);
}

/// Runs the agent and the server side by side, and gives the time at which the target failed.
std::optional<pk::Duration> run_beside(Rig& rig, Agent agent, SteppedServer& server,
                                       pk::Duration end) {
  while (rig.clock.elapsed() < end) {
    rig.clock.stall(5ms);
    server.step(rig.clock.elapsed());
    if (gets_cpu(agent, rig.clock.elapsed())) rig.clock.advance(0s);
    if (!rig.app().live) return rig.clock.elapsed();
  }
  return std::nullopt;
}

pk::Probes strict_liveness(const pk::ProbeHandler& handler, pk::Duration timeout = 1s) {
  return {.liveness = pk::Probe{
              .handler = handler, .period = 1s, .timeout = timeout, .failure_threshold = 1}};
}

}  // namespace

TEST_CASE("A slow agent finds a hung target within three times what an idle one takes") {
  const Agent slow = GENERATE(Agent::quota, Agent::polled);
  const pk::Duration timeout = GENERATE(300ms, 1000ms);
  const std::string kind = GENERATE("http", "redirects", "combined", "connect", "custom");
  CAPTURE(slow, timeout.count(), kind);
  const auto time_to_fail = [&](Agent agent) {
    Rig rig;
    SteppedServer server{1h};
    const support::StalledPort full;
    pk::ProbeHandler handler = server.probe(kind == "redirects" ? 2 : 0);
    if (kind == "combined") handler = pk::all_of(handler, Script{"S"});
    if (kind == "connect") handler = pk::TcpSocket{.port = full.port()};
    if (kind == "custom") handler = Script{"H"};
    REQUIRE(rig.add(strict_liveness(handler, timeout)));
    const std::optional<pk::Duration> failed_at = run_beside(rig, agent, server, 20s);
    REQUIRE(failed_at.has_value());
    CHECK(rig.results.size() == 1);
    return failed_at.value_or(0s) - 1s;  // From the first tick.
  };
  CHECK(time_to_fail(slow) <= 3 * time_to_fail(Agent::idle));
}

TEST_CASE("A slow agent needs no second try for a target that it saw to be silent") {
  Rig rig;
  SteppedServer server{1h};
  REQUIRE(rig.add(strict_liveness(server.probe(0))));
  CHECK(run_beside(rig, Agent::polled, server, 20s) == 2s);
  CHECK(server.final_requests() == 1);
}

TEST_CASE("A target is not charged for the time that it waited for a slow agent") {
  const Agent slow = GENERATE(Agent::quota, Agent::polled);
  const bool combined = GENERATE(false, true);
  Rig rig;
  SteppedServer server{300ms};
  // Nine redirects take this agent most of a second.
  const pk::ProbeHandler handler = server.probe(9);
  REQUIRE(rig.add(strict_liveness(combined ? pk::retry(pk::all_of(handler)) : handler, 500ms)));
  CHECK_FALSE(run_beside(rig, slow, server, 10s).has_value());
  REQUIRE(rig.results.size() >= 3);
  for (const pk::Result& result : rig.results) CHECK(result.status == pk::Status::success);
}

TEST_CASE("A slow agent still charges a target for its own turns") {
  Rig rig;
  SteppedServer server{600ms, 600ms};
  REQUIRE(rig.add(strict_liveness(server.probe(4))));
  CHECK(run_beside(rig, GENERATE(Agent::quota, Agent::polled), server, 10s).value_or(1h) <= 2200ms);
}

TEST_CASE("A hung gRPC server cannot put off a slow agent's deadline by pinging") {
  const support::Descriptor listener = support::bind_socket("127.0.0.1", 0);
  REQUIRE(::listen(listener.get(), 1) == 0);
  Rig rig;
  REQUIRE(rig.add(strict_liveness(pk::Grpc{.port = support::local_port(listener)})));
  rig.run_to(1s);
  const support::Descriptor peer{::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)};
  const std::string settings{"\0\0\0\4\0\0\0\0\0", 9};
  const std::string ping{"\0\0\10\6\0\0\0\0\0anything", 17};
  for (std::string frame = settings; rig.clock.elapsed() < 2s; frame = ping) {
    REQUIRE(::send(peer.get(), frame.data(), frame.size(), MSG_NOSIGNAL) > 0);
    rig.clock.stall(100ms);
    rig.clock.advance(0s);
  }
  CHECK_FALSE(rig.app().live);
}

TEST_CASE("An idle agent gives a target no more than its timeout, over all steps") {
  Rig rig;
  SteppedServer server{480ms};
  REQUIRE(rig.add(strict_liveness(server.probe(9), 500ms)));
  CHECK(run_beside(rig, Agent::idle, server, 10s) == 1500ms);
}

TEST_CASE("One long suspension at any step blames no healthy target") {
  const bool target_stops_too = GENERATE(false, true);
  for (pk::Duration at = 1s; at < 1350ms; at += at < 1030ms ? 5ms : 100ms) {
    CAPTURE(target_stops_too, at.count());
    Rig rig;
    SteppedServer server{300ms};
    REQUIRE(rig.add(strict_liveness(server.probe(2))));
    run_beside(rig, Agent::idle, server, at);
    if (!target_stops_too) server.step(at);
    rig.clock.stall(1min);
    if (!target_stops_too) server.step(at + 1min);
    rig.clock.advance(0s);
    CHECK_FALSE(run_beside(rig, Agent::idle, server, at + 62s).has_value());
    CHECK(rig.results.at(0).status == pk::Status::success);
  }
}

TEST_CASE("Repeated suspensions excuse only three timeouts in a row") {
  Rig rig;
  REQUIRE(rig.add(strict_liveness(Script{"H"})));
  for (int turns = 0; turns < 5; ++turns) {
    rig.clock.stall(2s);
    rig.clock.advance(0s);
  }
  CHECK(rig.log ==
        "2s [started], 2s [ready], 8s liveness:U, 10s liveness:F, 10s [liveness_failed]");
}

TEST_CASE("With the excuse turned off, a timeout counts whatever the agent did") {
  Rig rig{{.excuse_stalls = false}};
  SteppedServer server{300ms};
  REQUIRE(rig.add(strict_liveness(server.probe(9), 500ms)));
  CHECK(run_beside(rig, Agent::polled, server, 10s) == 1500ms);
}

}  // namespace monitor_test
