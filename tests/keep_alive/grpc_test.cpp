// gRPC on a kept connection, and Watch.

#include <atomic>
#include <mutex>

#include <probekit/detail/grpc/call.hpp>
#include <probekit/grpc.hpp>

#include "../grpc/wire.hpp"
#include "rig.hpp"
#include "support/real_servers.hpp"

using namespace keeping;

namespace {

/// A health service. It decodes no headers, and knows `Watch` by its stream.
class HealthService {
 public:
  std::atomic<int> health{1};
  std::atomic<bool> implements_watch{true};
  std::atomic<bool> frozen{false};
  std::atomic<int> checks{0};
  std::atomic<int> watches{0};
  std::atomic<int> pings_answered{0};

  /// `settings` is the payload of its SETTINGS. Watch is expected as the second call, or never.
  explicit HealthService(bool expects_watch, std::string settings = {})
      : expects_watch_(expects_watch), settings_(std::move(settings)) {}

  pk::Grpc probe() const {
    return {.port = server_.port(), .socket = kept, .watch = expects_watch_ || !settings_.empty()};
  }
  const support::Server& server() const { return server_; }

  /// Sends on the latest connection.
  void send(const std::string& bytes) {
    const std::lock_guard lock{mutex_};
    if (latest_ != nullptr) latest_->send(bytes);
  }

  std::string change(int status) {
    health = status;
    return message(watch_stream);
  }

  /// The next call gets this in place of a reply, and its connection is closed.
  void refuse_next(std::string bytes) {
    const std::lock_guard lock{mutex_};
    refusal_ = std::move(bytes);
  }

  static std::string end(std::size_t stream, const std::string& status) {
    return wire::frame(
        1, wire::end_headers + wire::end_stream, stream,
        wire::block(
            {{":status", "200"}, {"content-type", "application/grpc"}, {"grpc-status", status}}));
  }

  static constexpr std::size_t watch_stream = 3;

 private:
  std::string message(std::size_t stream) const {
    return wire::frame(0, 0, stream, wire::message({'\x08', static_cast<char>(health)}));
  }

  std::string reply(std::size_t stream) {
    const std::string head =
        wire::frame(1, wire::end_headers, stream,
                    wire::block({{":status", "200"}, {"content-type", "application/grpc"}}));
    if (!expects_watch_ || stream != watch_stream) {
      ++checks;
      return frozen ? "" : head + message(stream) + end(stream, "0");
    }
    return implements_watch ? head + message(stream) : end(stream, "12");
  }

  void serve(support::Connection& connection) {
    connection.read(24);
    connection.send(wire::frame(4, 0, 0, settings_));
    for (std::string head; (head = connection.read(9)).size() == 9;) {
      const auto byte = [&](std::size_t i) {
        return std::size_t{static_cast<std::uint8_t>(head[i])};
      };
      connection.read((byte(1) << 8U) | byte(2));
      if (byte(3) == 6 && byte(4) == 1) ++pings_answered;
      if (byte(3) != 0) continue;
      const std::size_t stream = (byte(7) << 8U) | byte(8);
      const std::lock_guard lock{mutex_};
      latest_ = &connection;
      const auto refusal = std::exchange(refusal_, std::nullopt);
      connection.send(refusal ? *refusal : reply(stream));
      if (refusal) break;
      if (expects_watch_ && stream == watch_stream) ++watches;
    }
    const std::lock_guard lock{mutex_};
    if (latest_ == &connection) latest_ = nullptr;
  }

  bool expects_watch_;
  std::string settings_;
  std::mutex mutex_;
  support::Connection* latest_ = nullptr;
  std::optional<std::string> refusal_;
  support::Server server_{[this](support::Connection& connection) { serve(connection); }};
};

/// Waits until the monitor has read all that the service has sent.
void catch_up(Monitored& rig, HealthService& service) {
  const int before = service.pings_answered;
  service.send(wire::ping());
  REQUIRE(rig.until([&] { return service.pings_answered > before; }));
}

void start_watching(Monitored& rig, HealthService& service) {
  rig.add(service.probe());
  REQUIRE(rig.until([&] { return service.watches == 1; }));
  catch_up(rig, service);
}

}  // namespace

TEST_CASE("etcd serves many checks on one connection") {
  const support::Etcd etcd;
  Monitored rig;
  const bool watch = GENERATE(false, true);
  CHECK(rig.add(pk::Grpc{.port = etcd.port(), .socket = kept, .watch = watch}));
  for (int i = 0; i < 10; ++i) CHECK(rig.tick());
  const support::Process metrics{{"bash", "-c",
                                  "exec 3<>/dev/tcp/127.0.0.1/$0; printf 'GET /metrics "
                                  "HTTP/1.0\\r\\n\\r\\n' >&3; grep ^grpc_server_started <&3",
                                  std::to_string(etcd.metrics_port())}};
  metrics.wait();
  CHECK_THAT(metrics.output(), ContainsSubstring("Health\",grpc_type=\"unary\"} 11\n"));
  if (watch)
    CHECK_THAT(metrics.output(), ContainsSubstring("Health\",grpc_type=\"server_stream\"} 1\n"));
  CHECK(rig.kept_connections() == 1);
}

TEST_CASE("a gRPC server may end a kept connection in any way, again and again") {
  HealthService service{false};
  Repeated repeated{service.probe()};
  CHECK(repeated.successes(3) == 3);
  for (const std::string& bytes : {std::string{}, wire::ping(), wire::goaway(1)}) {
    service.refuse_next(bytes);
    CHECK(repeated.check());
  }
  service.send(wire::goaway(1));
  CHECK(repeated.check());
  CHECK(service.server().connections() == 5);
}

TEST_CASE("a session whose stream ids have run out takes no more calls") {
  namespace rpc = pk::detail::grpc;
  const auto session = std::make_shared<pk::detail::h2::Session>(nullptr, 3);
  const rpc::Request request{.authority = "app"};
  for (const bool usable : {true, false}) {
    rpc::Call call{session};
    CHECK(!call.start(request, 1s).empty());
    CHECK(session->is_usable() == usable);
  }
}

TEST_CASE("a monitor answers PING on an idle connection, but not a flood") {
  HealthService service{false};
  Monitored rig;
  CHECK(rig.add(service.probe()));
  catch_up(rig, service);
  CHECK(rig.tick());
  CHECK(service.server().connections() == 1);
  const std::string ignored = wire::frame(99, 0, 0, std::string(16'000, 'x'));
  for (int i = 0; i < 100; ++i) {
    service.send(ignored);
    rig.clock.advance(0s);
  }
  CHECK(rig.until([&] { return rig.kept_connections() == 0; }));
  CHECK(rig.tick());
}

TEST_CASE("a change through Watch reaches the callbacks with no time passing") {
  HealthService service{true};
  Monitored rig;
  start_watching(rig, service);
  service.send(service.change(2));
  CHECK(rig.next().reason == pk::Reason::not_serving);
  CHECK(rig.changes.back() == pk::Change::not_ready);

  // Another way of not serving is no change, and a failing tick keeps the stream.
  service.send(service.change(3));
  catch_up(rig, service);
  CHECK(rig.results.size() == 2);
  CHECK(service.checks == 1);
  CHECK(!rig.tick());

  service.send(service.change(1));
  CHECK(rig.next());
  CHECK(rig.changes.back() == pk::Change::ready);
  CHECK(service.server().connections() == 1);
}

TEST_CASE("a change through Watch is one outcome toward the threshold") {
  HealthService service{true};
  Monitored rig;
  REQUIRE(rig.monitor->add("app", {},
                           {.readiness = {{.handler = service.probe(), .failure_threshold = 2}}}));
  CHECK(rig.next());
  REQUIRE(rig.until([&] { return service.watches == 1; }));
  service.send(service.change(2));
  CHECK(!rig.next());
  CHECK(rig.changes.back() == pk::Change::ready);
  CHECK(!rig.tick());
  CHECK(rig.changes.back() == pk::Change::not_ready);
}

TEST_CASE("a stopping server's last word is heard, and it is not kept waiting") {
  HealthService service{true};
  Monitored rig;
  start_watching(rig, service);
  service.send(service.change(2) + wire::goaway(HealthService::watch_stream));
  CHECK(rig.next().reason == pk::Reason::not_serving);
  CHECK(rig.until([&] { return service.server().open_connections() == 0; }));
  CHECK(rig.kept_connections() == 0);
}

TEST_CASE("a lost Watch is made again at once, unless it was new") {
  HealthService service{true};
  Monitored rig;
  start_watching(rig, service);
  const std::string ending =
      GENERATE(wire::goaway(3), HealthService::end(HealthService::watch_stream, "14"));
  rig.clock.advance(2s);
  service.send(ending);
  CHECK(rig.next());
  REQUIRE(rig.until([&] { return service.watches == 2; }));
  service.send(ending);
  CHECK(rig.until([&] { return service.server().open_connections() == 0; }));
  CHECK(rig.results.size() == 2);
  CHECK(rig.changes.back() == pk::Change::ready);
}

TEST_CASE("a server that dies under a Watch is found before the next tick") {
  std::optional<HealthService> service{std::in_place, true};
  Monitored rig;
  start_watching(rig, *service);
  rig.clock.advance(2s);
  service.reset();
  // The attempt dials again and again until its timeout, which is well before the next tick.
  REQUIRE(rig.until([&] { return rig.monitor->status().in_flight == 1; }));
  rig.clock.advance(2s);
  CHECK(rig.next().status == pk::Status::failure);
  CHECK(rig.changes.back() == pk::Change::not_ready);
}

TEST_CASE("a frozen server is found although its Watch is open") {
  HealthService service{true};
  Monitored rig;
  start_watching(rig, service);
  service.frozen = true;
  rig.clock.advance(11s);
  CHECK(rig.next().reason == pk::Reason::timeout);
  CHECK(rig.until([&] { return service.server().open_connections() == 0; }));
}

TEST_CASE("a server without Watch, or with room for one call, gets Check") {
  const bool one_stream = GENERATE(false, true);
  HealthService service{!one_stream, one_stream ? wire::hex("000300000001") : ""};
  service.implements_watch = false;
  Monitored rig;
  CHECK(rig.add(service.probe()));
  for (int i = 0; i < 3; ++i) CHECK(rig.tick());
  service.health = 2;
  CHECK(!rig.tick());
  CHECK(service.checks == 5);
  CHECK(service.server().connections() == 1);
}
