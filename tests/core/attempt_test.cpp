#include <sys/socket.h>

#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/use_awaitable.hpp>

#include <probekit/combinators.hpp>
#include <probekit/sleep.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/wait_for.hpp>

#include "common.hpp"
#include "support/ports.hpp"

// How an attempt ends: by an exception, at its deadline, or with its context.

namespace {

asio::awaitable<void> be_refused(pk::Attempt attempt) {
  co_await asio::post(attempt.get_executor(), asio::use_awaitable);
  throw std::runtime_error{"refused"};
}

asio::awaitable<void> recover_after(pk::Attempt attempt, pk::Duration pause) {
  try {
    co_await be_refused(attempt);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it tries another way.
  }
  pk::Timer timer{attempt.get_executor()};
  timer.expires_after(pause);
  co_await timer.async_wait(asio::use_awaitable);
  attempt.finish(pk::Result::success());
}

Custom recovering(pk::Duration pause) {
  return {[pause](const pk::Attempt& attempt) {
    asio::co_spawn(attempt.get_executor(), recover_after(attempt, pause),
                   asio::bind_cancellation_slot(attempt.slot(), asio::detached));
  }};
}

}  // namespace

TEST_CASE("an explicit finish wins over an exception in a coroutine") {
  const Custom refused{[](const pk::Attempt& attempt) {
    asio::co_spawn(attempt.get_executor(), be_refused(attempt),
                   [attempt](const std::exception_ptr&) {
                     attempt.finish(pk::Result::failure(pk::Reason::refused, "refused"));
                   });
  }};
  check_verdict(check_virtually(refused), pk::Status::failure, pk::Reason::refused);
  check_success(check_virtually(recovering(500ms)));
}

TEST_CASE("a coroutine that caught an exception can still time out") {
  check_verdict(check_virtually(recovering(1h)), pk::Status::failure, pk::Reason::timeout);
}

TEST_CASE("an exception that nobody answers for is unknown, not a timeout") {
  const bool slot_holds_a_handle = GENERATE(false, true);
  const Custom careless{[=](const pk::Attempt& attempt) {
    if (slot_holds_a_handle) attempt.slot().assign([attempt](asio::cancellation_type) {});
    asio::co_spawn(attempt.get_executor(), be_refused(attempt), asio::detached);
  }};
  check_verdict(check_virtually(careless), pk::Status::unknown, pk::Reason::agent_error);
}

TEST_CASE("a reply that the kernel has taken in by the deadline counts") {
  const support::Descriptor listener = support::bind_socket("127.0.0.1", 0);
  REQUIRE(::listen(listener.get(), 1) == 0);
  const pk::ProbeHandler banner =
      pk::TcpSocket{.port = support::local_port(listener), .expect = "hi"};
  asio::io_context io;
  pk::Prober prober{io.get_executor(), GENERATE(false, true) ? pk::all_of(banner) : banner};
  // It runs after the reactor has found the socket silent, and before the deadline's handler.
  asio::steady_timer just_before{io, 0s};
  Outcome outcome;
  prober.async_check(1ms, outcome.handler());
  const support::Descriptor peer{::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)};
  just_before.async_wait([&](asio::error_code) { ::send(peer.get(), "hi", 2, MSG_NOSIGNAL); });
  std::this_thread::sleep_for(2ms);
  io.run();
  check_success(outcome.result);
}

// The sanitizers see what goes wrong in these.
TEST_CASE("a cancellation slot, and what it cancels, may outlive a strand's context") {
  asio::cancellation_signal signal;
  int calls = 0;
  const auto token = [&] {
    return asio::bind_cancellation_slot(signal.slot(), [&](const auto&) { ++calls; });
  };
  std::optional<pk::Prober> prober;
  std::optional<pk::Waiter> waiter;
  std::optional<pk::Supervisor> supervisor;
  {
    asio::io_context io;
    SECTION("Prober") {
      prober.emplace(asio::make_strand(io), pk::Sleep{1h}).async_check(2h, token());
    }
    SECTION("Waiter") {
      waiter.emplace(asio::make_strand(io), pk::Sleep{1h}).async_wait(2h, token());
    }
    SECTION("Supervisor") {
      REQUIRE(supervisor.emplace(asio::make_strand(io)).start({.command = {"sleep", "60"}}));
      supervisor->async_wait(token());
    }
    io.poll();
  }
  signal.emit(asio::cancellation_type::terminal);
  CHECK(calls == 0);
}

TEST_CASE("an attempt, ended or not, may outlive a strand's context") {
  const bool ends = GENERATE(false, true);
  std::optional<pk::Attempt> kept;
  {
    asio::io_context io;
    const Custom keeps{[&](const pk::Attempt& given) {
      kept = given;
      recovering(ends ? 0h : 1h).start(given);
    }};
    pk::Prober prober{asio::make_strand(io), keeps};
    prober.async_check(2h, asio::detached);
    if (ends) io.run();
    io.poll();
  }
  REQUIRE(kept.has_value());
  const pk::Attempt& attempt = kept.value();
  CHECK(attempt.finished());
  CHECK_FALSE(attempt.get_executor());
  CHECK(attempt.now() < attempt.deadline());
}
