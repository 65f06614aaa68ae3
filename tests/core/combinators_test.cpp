#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/exec.hpp>
#include <probekit/sleep.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/testing/fakes.hpp>

#include "common.hpp"
#include "support/ports.hpp"
#include "support/server.hpp"

using pk::Reason;
using pk::Status;
using pk::testing::ScriptedStrategy;

static_assert(std::same_as<pk::Combined<pk::Exec, pk::TcpSocket>, pk::ProbeHandler>);
static_assert(std::same_as<pk::Combined<pk::Exec, pk::Sleep>, pk::LifecycleHandler>);

namespace {

ScriptedStrategy after(pk::Duration delay, Status status) { return {{status, delay}}; }

}  // namespace

TEST_CASE("all_of and any_of for every pair of statuses") {
  const std::vector best_first{Status::success, Status::warning, Status::unknown, Status::failure};
  for (std::size_t one = 0; one < best_first.size(); ++one) {
    for (std::size_t other = 0; other < best_first.size(); ++other) {
      CAPTURE(one, other);
      const std::vector parts{after(1ms, best_first[one]), after(2ms, best_first[other])};
      CHECK(check_virtually(pk::all_of(parts)).status == best_first[std::max(one, other)]);
      const bool first_passes = one < 2;
      CHECK(check_virtually(pk::any_of(parts)).status ==
            best_first[first_passes ? one : std::min(one, other)]);
    }
  }
}

TEST_CASE("all_of stops at the first failure and names it") {
  const auto slow = after(900ms, Status::success);
  const auto result =
      check_virtually(pk::all_of(slow, pk::named("db", after(5ms, Status::failure))));
  CHECK(result.message == "part 2 of 2: db: scripted failure");
  CHECK(result.timings.total == 5ms);
  CHECK(slow.interruptions() == 1);
}

TEST_CASE("any_of stops at the first pass, and lists every failure") {
  const auto slow = after(900ms, Status::success);
  CHECK(check_virtually(pk::any_of(slow, after(5ms, Status::success))).timings.total == 5ms);
  CHECK(slow.interruptions() == 1);
  CHECK(check_virtually(pk::any_of(after(1ms, Status::failure), after(1h, Status::success)))
            .message == "part 1 of 2: scripted failure; part 2 of 2: timed out after 1s");
}

TEST_CASE("nested parts give their own verdicts at the one real deadline") {
  const support::StalledPort stalled;
  const support::Server open{[](support::Connection&) {}};
  const auto result =
      pk::check(pk::all_of(pk::TcpSocket{.port = open.port()},
                           pk::any_of(pk::named("cache", pk::TcpSocket{.port = stalled.port()}))),
                100ms);
  check_verdict(result, Status::failure, Reason::timeout);
  CHECK(result.message == "part 2 of 2: part 1 of 1: cache: dial tcp 127.0.0.1:" +
                              std::to_string(stalled.port()) + ": i/o timeout");
}

TEST_CASE("cancelling a combination cancels its parts") {
  asio::io_context io;
  const auto part = after(pk::no_deadline, Status::success);
  pk::Prober prober{io.get_executor(), pk::all_of(part, pk::retry(pk::negate(part)))};
  Outcome outcome;
  prober.async_check(pk::no_deadline, outcome.handler());
  prober.cancel();
  io.run();
  check_verdict(outcome.result, Status::unknown, Reason::cancelled);
  CHECK(part.interruptions() == 2);
}

TEST_CASE("negation swaps pass and failure, and keeps unknown") {
  check_success(check_virtually(pk::negate(after(0s, Status::failure))));
  check_verdict(check_virtually(pk::negate(after(1h, Status::success))), Status::success,
                Reason::timeout);
  for (const Status pass : {Status::success, Status::warning}) {
    check_verdict(check_virtually(pk::negate(after(0s, pass))), Status::failure, Reason::mismatch);
  }
  CHECK(check_virtually(pk::negate(after(0s, Status::unknown))).status == Status::unknown);
  const auto missing = pk::negate(pk::Exec{.command = {"/no/such/program"}});
  check_verdict(pk::check(missing, ample, {.errors_as_failures = true}), Status::failure,
                Reason::cannot_start);
}

TEST_CASE("retry tries until a pass, the last try or the deadline") {
  const auto recovered = check_virtually(
      pk::retry(ScriptedStrategy{Status::failure, Status::unknown, Status::success}));
  check_success(recovered);
  CHECK(recovered.timings.total == 200ms);

  const ScriptedStrategy failing{Status::failure};
  CHECK(check_virtually(pk::retry(failing)).message == "try 3 of 3: scripted failure");
  CHECK(failing.attempts() == 3);

  const auto cut = check_virtually(pk::retry(failing, {.tries = 99, .interval = 400ms}));
  CHECK(cut.message == "try 3 of 99: scripted failure");
  CHECK(cut.timings.total == 800ms);

  const auto hung = check_virtually(
      pk::retry(after(1h, Status::success), {.tries = 9, .interval = 0s, .try_timeout = 400ms}));
  check_verdict(hung, Status::failure, Reason::timeout);
  CHECK_THAT(hung.message, StartsWith("try 3 of 9"));
  CHECK(hung.timings.total == 1s);
}

TEST_CASE("a try that had only the remains of the deadline changes no verdict") {
  const pk::RetryOptions options{.tries = 99, .interval = 0s};
  const auto healthy = after(300ms, Status::success);
  check_verdict(check_virtually(pk::retry(pk::negate(healthy), options)), Status::failure,
                Reason::mismatch);
  CHECK(check_virtually(pk::retry(after(300ms, Status::unknown), options)).status ==
        Status::unknown);
}

TEST_CASE("any_of is not failed while our own trouble hides a part") {
  const ScriptedStrategy broken{pk::Result::unknown(Reason::cannot_start, "")};
  const ScriptedStrategy hidden{pk::Result::unknown(Reason::out_of_resources, "")};
  check_verdict(pk::check(pk::any_of(broken, hidden), ample, {.errors_as_failures = true}),
                Status::unknown, Reason::out_of_resources);
}

TEST_CASE("combinations that cannot work are unknown") {
  check_verdict(pk::check(pk::all_of(std::vector<pk::ProbeHandler>{})), Status::unknown,
                Reason::invalid_setup);
  check_verdict(pk::check(pk::retry(ScriptedStrategy{}, {.tries = 0})), Status::unknown,
                Reason::invalid_setup);
}

TEST_CASE("a function is a probe or a hook") {
  check_success(pk::check(pk::ProbeHandler{pk::from_function([] { return true; })}));
  check_verdict(pk::check(pk::LifecycleHandler{pk::from_function([] { return false; })}),
                Status::failure, Reason::mismatch);
  CHECK(pk::check(pk::from_function([] { return pk::Result::success("fine"); })).message == "fine");
}
