#include <asio/co_spawn.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <probekit/wait_for.hpp>

#include "support/catch.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing;

namespace {

constexpr pk::Status up = pk::Status::success;
constexpr pk::Status down = pk::Status::failure;
constexpr pk::Status unsure = pk::Status::unknown;

pk::Result http_failure(int code) {
  pk::Result result = pk::Result::failure(pk::Reason::bad_status, std::to_string(code));
  result.code = code;
  result.output = "body";
  return result;
}

/// One wait on the virtual clock.
struct Wait {
  void begin(pk::Duration timeout) {
    waiter.emplace(io.get_executor(), script, pk::Target{}, options);
    waiter->async_wait(timeout, asio::bind_cancellation_slot(cancel.slot(), [this](pk::Result got) {
                         results.push_back(std::move(got));
                       }));
    CHECK(results.empty());
  }

  pk::Result finish() {
    clock.advance(1h);
    REQUIRE(results.size() == 1);
    CHECK(io.run() == 0);
    return results.front();
  }

  pk::Result run(pk::Duration timeout) {
    begin(timeout);
    return finish();
  }

  /// When the attempts began, in milliseconds.
  std::vector<long> times() const {
    std::vector<long> found;
    for (const pk::TimePoint time : script.attempt_times()) found.push_back((time - began) / 1ms);
    return found;
  }

  asio::cancellation_signal cancel{};
  asio::io_context io{};
  VirtualClock clock{io};
  pk::TimePoint began = clock.now();
  ScriptedStrategy script{};
  pk::WaitOptions options{};
  std::vector<pk::Result> results{};
  std::optional<pk::Waiter> waiter{};
};

asio::awaitable<pk::Result> await_pass(pk::Waiter& waiter) {
  co_return co_await waiter.async_wait(30s, asio::use_awaitable);
}

}  // namespace

TEST_CASE_METHOD(Wait, "a wait polls quickly, backs off, and hurries toward its deadline") {
  script.play({down});
  const pk::Result result = run(2630ms);
  CHECK(times() == std::vector<long>{0, 10, 30, 70, 150, 310, 630, 1130, 1630, 2130, 2380, 2505,
                                     2567, 2598, 2614, 2624});
  CHECK_THAT(result, Fails(pk::Reason::timeout));
  CHECK(result.timings.total == 2630ms);
}

TEST_CASE_METHOD(Wait, "a wait's pauses can be set, and count from the end of an attempt") {
  script.play({{down, 5ms}, {down, 5ms}, {down, 5ms}, up});
  options = {.initial_interval = 100ms, .max_interval = 150ms};
  CHECK_THAT(run(pk::no_deadline), Passes());
  CHECK(times() == std::vector<long>{0, 105, 260, 415});
}

TEST_CASE_METHOD(Wait, "a wait gives the passing result, with the time of the whole") {
  script.play({down, pk::Status::warning});
  const pk::Result result = run(1s);
  CHECK_THAT(result, Warns());
  CHECK(result.timings.total == 10ms);
}

TEST_CASE_METHOD(Wait, "a failure ends a run of passes, and an unknown result does not") {
  script.play({up, up, down, up, unsure, up, up});
  std::string passes;
  options.success_threshold = 3;
  options.on_attempt = [&](const pk::WaitProgress& progress) {
    passes += std::to_string(progress.passes);
    CHECK(progress.attempts == passes.size());
    CHECK(progress.elapsed == clock.elapsed());
  };
  CHECK_THAT(run(30s), Passes());
  CHECK(passes == "1201123");
}

TEST_CASE_METHOD(Wait, "a wait can want a particular failure") {
  options.until = [](const pk::Result& result) { return result.code == 503; };
  SECTION("a drain") {
    script.play({up, http_failure(500), http_failure(503)});
    const pk::Result result = run(1s);
    CHECK_THAT(result, Passes());
    CHECK(result.message == "failed as wanted: 503");
    CHECK(result.code == 503);
  }
  SECTION("a crash is no drain") {
    script.play({up, pk::Result::failure(pk::Reason::refused, "refused")});
    CHECK_THAT(run(1s), Fails(pk::Reason::timeout));
  }
  SECTION("nor is health") { CHECK_THAT(run(1s), Fails(pk::Reason::timeout)); }
}

TEST_CASE_METHOD(Wait, "no predicate turns unknown into a pass") {
  script.play({pk::Result::unknown(pk::Reason::out_of_resources, "no descriptors")});
  options.until = [](const pk::Result& result) { return !result; };
  const pk::Result result = run(1s);
  CHECK_THAT(result, IsUnknown(pk::Reason::out_of_resources));
  CHECK_THAT(result.message, ContainsSubstring("no descriptors"));
}

TEST_CASE_METHOD(Wait, "a wait that times out tells what the last attempts saw") {
  options.max_interval = 10ms;
  SECTION("the last three different things") {
    script.play({down, http_failure(502), http_failure(502), unsure, http_failure(503)});
    const pk::Result result = run(100ms);
    CHECK(result.message ==
          "gave up after 100ms and 10 attempts; last saw failure: 502 (2 times), then unknown: "
          "scripted unknown, then failure: 503 (6 times)");
    CHECK(result.code == 503);
    CHECK(result.output == "body");
  }
  SECTION("too few passes") {
    options.success_threshold = 5;
    CHECK(run(20ms).message ==
          "gave up after 20ms and 2 attempts, with 2 of 5 passes in a row; last saw success (2 "
          "times)");
  }
  SECTION("not an attempt that it cut short itself") {
    script.play({{http_failure(503), 60ms}});
    const pk::Result result = run(100ms);
    CHECK(result.message == "gave up after 100ms and 2 attempts; last saw failure: 503");
    CHECK(result.timings.total == 100ms);
  }
  SECTION("unless that is the only one") {
    script.play({{up, pk::no_deadline}});
    CHECK(run(100ms).message ==
          "gave up after 100ms and 1 attempt; last saw failure: timed out after 100ms");
  }
}

TEST_CASE_METHOD(Wait, "a wait's own deadline does not pass for the target going down") {
  script.play({{up, 60ms}});
  const pk::Duration timeout = GENERATE(50ms, 100ms);
  SECTION("by a predicate") {
    options.until = [](const pk::Result& result) { return !result; };
    begin(timeout);
  }
  SECTION("by negation") {
    waiter.emplace(io.get_executor(), pk::negate(script));
    waiter->async_wait(timeout, [this](pk::Result got) { results.push_back(std::move(got)); });
  }
  CHECK_THAT(finish(), Fails(pk::Reason::timeout));
}

TEST_CASE_METHOD(Wait, "an attempt that hangs does not use up the wait") {
  script.play({{up, pk::no_deadline}, up});
  CHECK(run(30s).timings.total == 1010ms);
}

TEST_CASE_METHOD(Wait, "a wait with no time makes one whole attempt") {
  const pk::Status status = GENERATE(up, down);
  script.play({{status, 900ms}});
  CHECK(run(GENERATE(0s, -1s)).status == status);
  CHECK(times().size() == 1);
}

TEST_CASE_METHOD(Wait, "a wait refuses options that cannot work") {
  options =
      GENERATE(pk::WaitOptions{.success_threshold = 0}, pk::WaitOptions{.attempt_timeout = 0s},
               pk::WaitOptions{.initial_interval = 0s}, pk::WaitOptions{.max_interval = 1us});
  CHECK_THAT(run(1s), IsUnknown(pk::Reason::invalid_setup));
  CHECK(times().empty());
}

TEST_CASE_METHOD(Wait, "a wait can be cancelled at any step, in any way") {
  script.play({{down, 5ms}});
  begin(30s);
  const int step = GENERATE(0, 1, 2);
  if (step > 0) clock.advance(step == 1 ? 2ms : 7ms);
  SECTION("by its slot") { cancel.emit(asio::cancellation_type::partial); }
  SECTION("by cancel") { waiter->cancel(); }
  SECTION("by destruction") { waiter.reset(); }
  CHECK(results.empty());
  CHECK_THAT(finish(), IsUnknown(pk::Reason::cancelled));
  CHECK(times().size() <= 1);
  CHECK(script.interruptions() == (step == 2 ? 0 : times().size()));
}

TEST_CASE_METHOD(Wait, "a wait's callback may destroy the waiter") {
  options.on_attempt = [this](const pk::WaitProgress&) { waiter.reset(); };
  CHECK_THAT(run(1s), IsUnknown(pk::Reason::cancelled));
}

TEST_CASE_METHOD(Wait, "a callback that throws ends the wait") {
  options.until = [](const pk::Result&) -> bool { throw std::runtime_error{"oops"}; };
  begin(1s);
  CHECK_THROWS_WITH(clock.advance(1s), "oops");
  CHECK_THAT(finish(), IsUnknown(pk::Reason::agent_error));
  CHECK(pk::wait_for(script, 1s, options).message == "oops");
}

TEST_CASE_METHOD(Wait, "a waiter takes one wait at a time, with any token") {
  script.play({down, up});
  begin(1s);
  std::future<pk::Result> overlapping = waiter->async_wait(1s, asio::use_future);
  CHECK_THAT(finish(), Passes());
  CHECK_THAT(overlapping.get(), IsUnknown(pk::Reason::agent_error));

  std::future<pk::Result> next = asio::co_spawn(io, await_pass(*waiter), asio::use_future);
  clock.advance(1s);
  CHECK_THAT(next.get(), Passes());
}

TEST_CASE("a wait goes with its context") {
  const auto held = std::make_shared<int>();
  auto io = std::make_unique<asio::io_context>();
  pk::Waiter waiter{io->get_executor(), ScriptedStrategy{{down, GENERATE(0s, 60s)}}};
  waiter.async_wait(1h, [held](const pk::Result&) {});
  io->poll();
  io.reset();
  CHECK(held.use_count() == 1);
}

TEST_CASE("wait_for sees a real port open") {
  const support::LeakCheck leaks;
  {
    const support::RefusingPort port;
    const pk::Target target{.ports = {{"db", port.port()}}};
    const pk::Result closed = pk::wait_for(pk::TcpSocket{.port = "db"}, target, 0s);
    CHECK_THAT(closed, Fails(pk::Reason::timeout));
    CHECK_THAT(closed.message, ContainsSubstring("connection refused"));

    std::optional<support::Server> server;
    const auto open_late = [&](const pk::WaitProgress& progress) {
      if (progress.attempts == 3) server.emplace("", support::ServerOptions{.port = port.port()});
    };
    CHECK_THAT(pk::wait_for(pk::TcpSocket{.port = port.port()}, 30s, {.on_attempt = open_late}),
               Passes());
    CHECK(server);
  }
  CHECK(leaks.found() == "");
}
