#include <cerrno>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/testing/fakes.hpp>

#include "healthy.hpp"
#include "support/operator_new.hpp"
#include "support/resources.hpp"
#include "system_calls.hpp"

TEST_CASE("a shortage in any system call is unknown, and probing recovers") {
  const std::vector<std::pair<std::string_view, int>> shortages{
      {"socket", EMFILE}, {"socket", ENOBUFS}, {"connect", EAGAIN},   {"connect", ENOBUFS},
      {"send", ENOBUFS},  {"recv", ENOMEM},    {"epoll_ctl", ENOSPC}, {"epoll_ctl", ENOMEM},
      {"pipe", ENFILE},   {"fork", EAGAIN},    {"fork", ENOMEM}};
  for (const auto& [name, handler] : healthy_checks()) {
    const support::LeakCheck leaks;
    int strikes = 0;
    {
      asio::io_context io;
      pk::Prober prober{io.get_executor(), handler};
      check_success(check_with(io, prober));
      for (const auto& [call, error] : shortages) {
        for (int successes = 0;; ++successes) {
          CAPTURE(name, call, error, successes);
          const FailingCall failing{call, error, successes};
          const pk::Result result = check_with(io, prober);
          if (!failing.has_struck()) break;
          // Losing only the goodbye, after the verdict, changes nothing.
          if (result && call == "send") continue;
          // A command that cannot be watched is polled.
          if (result && call == "epoll_ctl" && (name == "exec" || name == "combined")) continue;
          ++strikes;
          check_verdict(result, pk::Status::unknown, pk::Reason::out_of_resources);
        }
      }
      check_success(check_with(io, prober));
    }
    CHECK(strikes >= 4);
    CHECK(leaks.found() == "");
  }
}

TEST_CASE("a command that has begun runs to its end, whatever we run out of", "[epoll]") {
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    // More than a pipe holds, so it cannot end before it has been read.
    pk::Prober prober{io.get_executor(),
                      pk::Exec{.command = {"sh", "-c", "head -c 200000 /dev/zero; exit 3"}}};
    const auto check_ended = [](const pk::Result& result) {
      check_verdict(result, pk::Status::failure, pk::Reason::exit_code);
      CHECK(result.code == 3);
      CHECK(result.output.size() == pk::max_output_size);
    };
    check_ended(check_with(io, prober));

    for (int successes = 0; successes < 3; ++successes) {
      CAPTURE(successes);
      const FailingCall failing{"epoll_ctl", ENOSPC, successes};
      check_ended(check_with(io, prober));
      CHECK(failing.has_struck());
    }

    const pk::testing::VirtualClock stopped{io};
    Outcome outcome;
    prober.async_check(ample, outcome.handler());
    {
      const support::DescriptorShortage none_left;
      run_until(io, [&] { return outcome.calls == 1; });
    }
    check_ended(outcome.result);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a blocking check is unknown until there are enough descriptors") {
  for (const auto& [name, handler] : healthy_checks()) {
    check_success(pk::check(handler, ample));
    const support::LeakCheck leaks;
    std::vector<pk::Result> results;
    for (int spare = 0; spare <= 10; ++spare) {
      const support::DescriptorShortage shortage{spare};
      results.push_back(pk::check(handler, ample));
    }
    CAPTURE(name);
    CHECK_FALSE(results.front());
    check_success(results.back());
    for (const pk::Result& result : results) {
      if (!result) check_verdict(result, pk::Status::unknown, pk::Reason::out_of_resources);
    }
    CHECK(leaks.found() == "");
  }
}

TEST_CASE("a lookup without a thread or descriptors is unknown") {
  const pk::TcpSocket named{.host = "never-asked.invalid", .port = 1};
  const pk::Result no_descriptors = pk::check(named, ample);
  check_verdict(no_descriptors, pk::Status::unknown, pk::Reason::out_of_resources);
  CHECK_THAT(no_descriptors.message, EndsWith("too many open files"));
  const FailingCall failing{"pthread_create", EAGAIN};
  check_verdict(pk::check(named, ample), pk::Status::unknown, pk::Reason::out_of_resources);
  CHECK(failing.has_struck());
}

TEST_CASE("bad_alloc at the deadline does not leave the command running") {
  const auto children = support::Resources::now().children;
  for (int successes = 0; successes < 4; ++successes) {
    CAPTURE(successes);
    asio::io_context io;
    pk::Prober prober{io.get_executor(), pk::Exec{.command = {"sleep", "300"}}};
    Outcome outcome;
    prober.async_check(0s, outcome.handler());
    try {
      const support::heap::Shortage shortage{successes, 1};
      io.run_for(ample);
    } catch (const std::bad_alloc&) {
      io.run_for(ample);
    }
    REQUIRE(io.stopped());
    CHECK(support::Resources::now().children == children);
  }
}

TEST_CASE("the handler is called though memory stays short after the deadline") {
  asio::io_context io;
  pk::Prober prober{io.get_executor(), Custom{[](const pk::Attempt&) {}}};
  Outcome outcome;
  // "timed out after 1.234µs" is too long for any library's string to hold without memory.
  prober.async_check(1234ns, outcome.handler());
  const auto run_without_memory = [&io] {
    const support::heap::Shortage shortage{0, 100, support::heap::Reach::spare_asio};
    io.run();
  };
  CHECK_THROWS_AS(run_without_memory(), std::bad_alloc);
  io.run();
  CHECK(outcome.calls == 1);
  check_verdict(outcome.result, pk::Status::unknown, pk::Reason::agent_error);
}

namespace {

/// Keeps its handler, for the test to call.
struct WaitingDialer {
  pk::ConnectHandler* kept;
  void connect(pk::Socket& /*socket*/, const pk::Endpoint& /*endpoint*/,
               pk::ConnectHandler done) const {
    *kept = std::move(done);
  }
};

}  // namespace

TEST_CASE("bad_alloc in wording a dialer's error is not the target's timeout") {
  asio::io_context io;
  pk::ConnectHandler done;
  pk::Prober prober{io.get_executor(),
                    pk::BasicTcpSocket<WaitingDialer>{.dialer = {&done}, .port = 1}};
  Outcome outcome;
  prober.async_check(ample, outcome.handler());
  const auto fail_without_memory = [&done] {
    const support::heap::Shortage shortage{0, 1};
    done(asio::error::no_descriptors);
  };
  CHECK_THROWS_AS(fail_without_memory(), std::bad_alloc);
  io.run();
  check_verdict(outcome.result, pk::Status::unknown, pk::Reason::agent_error);
}

TEST_CASE("a handler that a strand drops for lack of memory is not the target's timeout") {
  asio::io_context io;
  const pk::BasicTcpSocket<pk::testing::SocketPairDialer> strategy{
      .dialer = pk::testing::SocketPairDialer{"hello"}, .port = 1, .expect = "hello"};
  pk::Prober prober{asio::make_strand(io), strategy};
  Outcome outcome;
  prober.async_check(ample, outcome.handler());
  const auto run_without_memory = [&io] {
    const support::heap::Shortage shortage{0, 1};
    io.run();
  };
  CHECK_THROWS_AS(run_without_memory(), std::bad_alloc);
  io.run();
  check_verdict(outcome.result, pk::Status::unknown, pk::Reason::agent_error);
}

TEST_CASE("bad_alloc at any allocation never becomes a failure") {
  for (const auto& [name, handler] : healthy_checks()) {
    const support::LeakCheck leaks;
    int successes = 0;
    for (bool struck = true; struck; ++successes) {
      CAPTURE(name, successes);
      asio::io_context io;
      pk::Prober prober{io.get_executor(), handler};
      Outcome outcome;
      {
        const support::heap::Shortage shortage{successes, 1};
        try {
          prober.async_check(ample, outcome.handler());
          io.run();
        } catch (const std::bad_alloc&) {
          io.restart();
          io.run();
        }
        struck = shortage.is_over();
      }
      INFO(outcome.result);
      CHECK(outcome.calls <= 1);
      CHECK(outcome.result.status != pk::Status::failure);
      CHECK(outcome.result.timings.total < ample);
      if (successes % 16 == 0) check_success(check_with(io, prober));
    }
    CHECK(successes > 5);
    CHECK(leaks.found() == "");
  }
}
