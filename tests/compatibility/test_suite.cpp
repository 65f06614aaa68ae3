// A Catch2 suite, written against release 0.1. Never edit it: see CMakeLists.txt.

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <asio.hpp>
#include <csignal>
#include <probekit/probekit.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <string>
#include <vector>

namespace pk = probekit;
using namespace std::chrono_literals;
using pk::testing::Fails;
using pk::testing::IsUnknown;
using pk::testing::Passes;
using pk::testing::Warns;

namespace {

// Deadlines that only a broken library reaches, however busy the machine is.
constexpr auto patience = 120s;

}  // namespace

TEST_CASE("A test waits for a real server") {
  const auto draining = []() -> pk::Expected<void> { return pk::Error{"draining"}; };
  const auto server =
      pk::HealthServer::start({.readyz = {{"drain", draining}}, .idle_timeout = patience});
  REQUIRE(server);
  const pk::Target target{.ports = {{"http", server->port()}}};
  const pk::HttpGet live{.port = "http", .path = "/livez", .expect_body = "ok"};
  const pk::HttpGet ready{.port = "http", .path = "/readyz"};

  REQUIRE_THAT(pk::wait_for(pk::all_of(pk::TcpSocket{.port = "http"}, live), target, patience,
                            {.success_threshold = 2, .attempt_timeout = patience}),
               Passes());
  CHECK_THAT(pk::wait_for(ready, target, patience,
                          {.until = [](const pk::Result& result) { return result.code == 500; },
                           .attempt_timeout = patience}),
             Passes());
  CHECK_THAT(pk::check(ready, target, patience), Fails(pk::Reason::bad_status));
  CHECK_THAT(pk::check(pk::negate(ready), target, patience), Passes());
  CHECK_THAT(pk::check(pk::any_of(ready, live), target, patience), Passes());
  CHECK_THAT(pk::check(pk::LifecycleHandler{ready}, target, patience), Passes());
  CHECK_THAT(pk::check(pk::TcpSocket{.port = "http", .tls = pk::Tls{}}, target, 200ms), Fails());
  CHECK_THAT(pk::check(pk::Grpc{.port = "rpc", .service = "shop.Cart"}, target, patience),
             IsUnknown(pk::Reason::unknown_port));

  const auto url = pk::HttpGet::from_url("http://127.0.0.1:" + std::to_string(server->port()) +
                                         "/readyz?exclude=drain");
  REQUIRE(url);
  CHECK_THAT(pk::check(*url, patience), Passes());
}

TEST_CASE("A service runs for one scope") {
  pk::testing::Service service{{.command = {"sleep", "600"},
                                .free_ports = {"PORT"},
                                .ready = pk::Exec{.command = {"test", "$(PORT)", "-gt", "0"}},
                                .ready_timeout = patience,
                                .polling = {.attempt_timeout = patience}}};
  REQUIRE_THAT(service.startup(), Passes());
  CHECK(*pk::expand("$(PORT)", service.target().env) == std::to_string(service.port("PORT")));

  service.stop({.signal = SIGTERM, .grace = patience});
  CHECK(service.wait()->code == 128 + SIGTERM);
  CHECK(service.output() == "");
}

TEST_CASE("A fake dialer stands in for the network") {
  const pk::testing::SocketPairDialer dialer{
      "HTTP/1.1 302 Found\r\nLocation: /login\r\nContent-Length: 0\r\n\r\n"};
  const pk::Target shop{.env = {{"TOKEN", "example"}}, .secrets = {"TOKEN"}};
  pk::BasicHttpGet<pk::testing::SocketPairDialer> get{.dialer = dialer,
                                                      .port = 80,
                                                      .headers = {{"X-Token", "$(TOKEN)"}},
                                                      .method = "POST",
                                                      .redirects = {.follow = pk::Follow::never}};
  CHECK_THAT(pk::check(get, shop, patience), Warns(pk::Reason::redirect));
  CHECK(dialer.received().starts_with("POST / HTTP/1.1"));
  CHECK(dialer.received().find("X-Token: example") != std::string::npos);

  get.expect_status = {{200, 299}, 302};
  get.expect_headers = {{"Location", "/logout"}};
  CHECK_THAT(pk::check(get, shop, patience), Fails(pk::Reason::mismatch));
}

TEST_CASE("A supervisor restarts a sick process, in virtual time") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  const pk::testing::ScriptedStrategy health{pk::Status::success, pk::Status::failure};
  const pk::testing::FakeRunner runner;

  pk::Supervisor supervisor{io.get_executor()};
  REQUIRE(supervisor.start({.command = {"app"},
                            .probes = {.liveness = pk::Probe{.handler = health}},
                            .lifecycle = {.pre_stop = pk::Sleep{5s}},
                            .restart_policy = pk::RestartPolicy::on_failure},
                           runner));

  clock.advance(44s);  // One success, three failures, and most of preStop.
  CHECK(health.attempts() == 4);
  CHECK(runner.processes().front().signals().empty());
  clock.advance(1s);
  CHECK(runner.processes().front().signals() == std::vector{SIGTERM});
  clock.advance(25s);  // The rest of the grace period.
  REQUIRE(runner.processes().size() == 2);
  CHECK(runner.processes().back().running());
  CHECK(clock.elapsed() == 70s);
}

TEST_CASE("Variables expand as in the kubelet, or strictly") {
  const auto env = pk::expand_variables({{"HOST", "db"}, {"URL", "postgres://$(HOST)"}});
  REQUIRE(env);
  CHECK(*pk::expand("$(URL) $(NOPE) " + pk::escape("$(URL)"), *env) ==
        "postgres://db $(NOPE) $(URL)");
  CHECK_FALSE(pk::expand("$(NOPE)", *env, {.strict = true}));
}

TEST_CASE("A chart's probes are checked without running them") {
  const std::string text = R"({"name": "web", "image": "shop",
    "ports": [{"name": "http", "containerPort": 8080}],
    "livenessProbe": {"httpGet": {"port": "http"}, "timeoutSeconds": 15}})";
  const auto manifest = pk::manifest::load(text, {.name = "web.json"});
  REQUIRE(manifest.containers.size() == 1);
  const auto probes = pk::manifest::to_probes(manifest.containers.front());
  REQUIRE(probes);
  CHECK(probes->liveness->timeout == pk::presets::etcd().liveness->timeout);
  CHECK_FALSE(probes->readiness);
  CHECK_FALSE(pk::manifest::lint(text).advice.empty());
}
