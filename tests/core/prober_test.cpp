#include <future>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

#include <probekit/handlers.hpp>
#include <probekit/sleep.hpp>
#include <probekit/testing/fakes.hpp>

#include "common.hpp"

using pk::Reason;
using pk::Status;
using pk::testing::ScriptedStrategy;

namespace {

ScriptedStrategy hanging() { return {{Status::success, pk::no_deadline}}; }

asio::awaitable<void> check_twice(pk::Prober& prober, std::vector<Status>& seen) {
  for (int round = 0; round < 2; ++round) {
    const pk::Result result = co_await prober.async_check(1s, asio::use_awaitable);
    seen.push_back(result.status);
  }
}

}  // namespace

TEST_CASE("an attempt completes once, never inline, with the first result") {
  asio::io_context io;
  pk::Prober prober{
      io.get_executor(), Custom{[](const pk::Attempt& attempt) {
        attempt.finish({.status = Status::success, .output = std::string(20'000, 'x')});
        attempt.finish(pk::Result::failure(Reason::mismatch, "late"));
      }}};
  Outcome outcome;
  prober.async_check(1s, outcome.handler());
  CHECK(outcome.calls == 0);
  io.run();
  CHECK(outcome.calls == 1);
  check_success(outcome.result);
  CHECK(outcome.result.output.size() == pk::max_output_size);
}

TEST_CASE("the deadline gives a timeout and stops the strategy") {
  const ScriptedStrategy strategy = hanging();
  const pk::Result result = check_virtually(strategy, 1500ms);
  check_verdict(result, Status::failure, Reason::timeout);
  CHECK(result.message == "timed out after 1.5s");
  CHECK(result.timings.total == 1500ms);
  CHECK(strategy.interruptions() == 1);
}

TEST_CASE("a strategy may give its own verdict at the deadline, and is then released") {
  auto held = std::make_shared<int>();
  const std::weak_ptr<int> watch = held;
  const pk::Result result = check_virtually(Custom{[&held](const pk::Attempt& attempt) {
    attempt.slot().assign([attempt, kept = std::move(held)](asio::cancellation_type) {
      attempt.finish(pk::Result::warning(Reason::timeout, attempt.timed_out() ? "slow" : "?"));
    });
  }});
  check_verdict(result, Status::warning, Reason::timeout);
  CHECK(result.message == "slow");
  CHECK(watch.expired());
}

TEST_CASE("the slot cancels an Asio operation that is bound to it") {
  asio::error_code seen;
  const pk::Result result = check_virtually(Custom{[&seen](const pk::Attempt& attempt) {
    auto timer = std::make_shared<pk::Timer>(attempt.get_executor());
    timer->expires_after(10h);
    timer->async_wait(asio::bind_cancellation_slot(
        attempt.slot(), [&seen, timer, attempt](asio::error_code error) { seen = error; }));
  }});
  check_verdict(result, Status::failure, Reason::timeout);
  CHECK(seen == asio::error::operation_aborted);
}

TEST_CASE("every way of cancelling gives unknown") {
  asio::io_context io;
  const ScriptedStrategy strategy = hanging();
  auto prober = std::make_unique<pk::Prober>(io.get_executor(), strategy);
  asio::cancellation_signal signal;
  Outcome outcome;
  prober->async_check(pk::no_deadline,
                      asio::bind_cancellation_slot(signal.slot(), outcome.handler()));
  SECTION("the handler's slot") { signal.emit(asio::cancellation_type::total); }
  SECTION("cancel") { prober->cancel(); }
  SECTION("destruction") { prober.reset(); }
  SECTION("destruction of the prober it moved to") { const pk::Prober moved{std::move(*prober)}; }
  CHECK(outcome.calls == 0);
  io.run();
  CHECK(outcome.calls == 1);
  check_verdict(outcome.result, Status::unknown, Reason::cancelled);
  CHECK(strategy.interruptions() == 1);
  CHECK_FALSE(signal.slot().has_handler());
}

TEST_CASE("a second call leaves the attempt in flight alone") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Prober prober{io.get_executor(), ScriptedStrategy{{Status::success, 500ms}}};
  Outcome first;
  Outcome second;
  prober.async_check(1s, first.handler());
  prober.async_check(1s, second.handler());
  clock.advance(1s);
  check_success(first.result);
  check_verdict(second.result, Status::unknown, Reason::agent_error);
}

TEST_CASE("a prober can be made in place from a handler") {
  asio::io_context io;
  const pk::ProbeHandler handler = ScriptedStrategy{};
  std::map<int, pk::Prober> probers;
  Outcome outcome;
  probers.try_emplace(1, io.get_executor(), handler)
      .first->second.async_check(1s, outcome.handler());
  io.run();
  check_success(outcome.result);
}

TEST_CASE("a coroutine reuses a prober") {
  asio::io_context io;
  pk::Prober prober{io.get_executor(), ScriptedStrategy{Status::failure, Status::success}};
  std::vector<Status> seen;
  asio::co_spawn(io, check_twice(prober, seen), asio::detached);
  io.run();
  CHECK(seen == std::vector{Status::failure, Status::success});
}

TEST_CASE("the handler runs on its own executor, which has work until then") {
  asio::io_context io;
  asio::io_context other;
  pk::Prober prober{io.get_executor(), ScriptedStrategy{}};
  Outcome outcome;
  prober.async_check(1s, asio::bind_executor(other, outcome.handler()));
  other.poll();
  CHECK_FALSE(other.stopped());
  io.run();
  CHECK(outcome.calls == 0);
  other.run();
  CHECK(outcome.calls == 1);
}

TEST_CASE("a future gets the result from another thread", "[threads]") {
  asio::io_context io;
  pk::Prober prober{asio::make_strand(io), ScriptedStrategy{{Status::success, 1ms}}};
  std::future<pk::Result> future = prober.async_check(ample, asio::use_future);
  const std::jthread one{[&io] { io.run(); }};
  const std::jthread two{[&io] { io.run(); }};
  check_success(future.get());
}

TEST_CASE("an exception in a strategy propagates, and is never the target's failure") {
  asio::io_context io;
  Outcome outcome;
  SECTION("at the start") {
    pk::Prober prober{io.get_executor(),
                      Custom{[](const pk::Attempt&) { throw std::bad_alloc{}; }}};
    CHECK_THROWS_AS(prober.async_check(ample, outcome.handler()), std::bad_alloc);
    io.run();
  }
  SECTION("in a later handler") {
    pk::Prober prober{io.get_executor(), Custom{[](const pk::Attempt& attempt) {
                        asio::post(attempt.get_executor(), [attempt] { throw std::bad_alloc{}; });
                      }}};
    prober.async_check(ample, outcome.handler());
    CHECK_THROWS_AS(io.run(), std::bad_alloc);
    io.run();
  }
  SECTION("at the deadline") {
    pk::Prober prober{
        io.get_executor(), Custom{[](const pk::Attempt& attempt) {
          attempt.slot().assign([](asio::cancellation_type) { throw std::bad_alloc{}; });
        }}};
    prober.async_check(0s, outcome.handler());
    CHECK_THROWS_AS(io.run(), std::bad_alloc);
    io.run();
  }
  CHECK(outcome.calls == 1);
  check_verdict(outcome.result, Status::unknown, Reason::agent_error);
}

TEST_CASE("a blocking check turns an exception into unknown") {
  const auto result =
      pk::check(Custom{[](const pk::Attempt&) { throw std::runtime_error{"oops"}; }});
  check_verdict(result, Status::unknown, Reason::agent_error);
  CHECK(result.message == "oops");
}

TEST_CASE("an attempt may outlive its context") {
  std::optional<pk::Attempt> kept;
  Outcome outcome;
  auto io = std::make_unique<asio::io_context>();
  pk::Prober prober{io->get_executor(), Custom{[&](const pk::Attempt& given) { kept = given; }}};
  prober.async_check(1h, outcome.handler());
  io.reset();
  if (kept) kept->finish(pk::Result::success());
  CHECK((kept && kept->finished()));
  CHECK(outcome.calls == 0);
}

TEST_CASE("the kubelet's errors are failures for hooks and on request; our own never are") {
  const auto giving = [](Reason why) { return ScriptedStrategy{pk::Result::unknown(why, "")}; };
  for (const Reason error :
       {Reason::unknown_port, Reason::cannot_start, Reason::broken_body, Reason::invalid_setup}) {
    check_verdict(pk::check(giving(error)), Status::unknown, error);
    check_verdict(pk::check(giving(error), 1s, {.errors_as_failures = true}), Status::failure,
                  error);
    check_verdict(pk::check(pk::LifecycleHandler{giving(error)}), Status::failure, error);
  }
  const auto ours = giving(Reason::out_of_resources);
  CHECK(pk::check(ours, 1s, {.errors_as_failures = true}).status == Status::unknown);
  CHECK(pk::check(pk::LifecycleHandler{ours}).status == Status::unknown);
}

TEST_CASE("handlers pass their role on") {
  struct TellsRole {
    static pk::PreparedCheck prepare(const pk::Setup& setup) {
      return [role = setup.role](const pk::Attempt& attempt) {
        attempt.finish(
            pk::Result::success(std::string{role == pk::Role::hook ? "hook" : "probe"} +
                                (attempt.timeout() == pk::no_deadline ? "" : " in time")));
      };
    }
  };
  CHECK(pk::check(TellsRole{}).message == "probe in time");
  CHECK(pk::check(pk::ProbeHandler{TellsRole{}}).message == "probe in time");
  CHECK(pk::check(pk::LifecycleHandler{TellsRole{}}).message == "hook");
  CHECK(pk::check(pk::as_hook(TellsRole{})).message == "probe");
  check_verdict(pk::check(pk::ProbeHandler{}), Status::unknown, Reason::invalid_setup);
}

TEST_CASE("a sleep lasts as long as it says, unless it is cut short") {
  const pk::Result slept = check_virtually(pk::Sleep{10min}, pk::no_deadline);
  check_success(slept);
  CHECK(slept.timings.total == 10min);
  check_success(pk::check(pk::Sleep{}));
  check_verdict(check_virtually(pk::Sleep{10h}, 2s), Status::failure, Reason::timeout);
}

TEST_CASE("timers obey the virtual clock") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  std::vector<std::string> seen;
  const auto note = [&](asio::error_code error) {
    seen.push_back(pk::format_duration(clock.elapsed()) + (error ? " cancelled" : ""));
  };
  pk::Timer late{io.get_executor()};
  pk::Timer early{io.get_executor()};
  late.expires_after(2h);
  late.async_wait(note);
  early.async_wait(note);
  early.expires_after(1s);
  early.async_wait(note);
  early.expires_after(5s);
  early.async_wait(note);
  clock.advance(1h);
  clock.stall(3h);
  CHECK(seen.size() == 3);
  clock.advance(0s);
  CHECK(seen == std::vector<std::string>{"0s", "0s cancelled", "5s", "4h0m0s"});
}
