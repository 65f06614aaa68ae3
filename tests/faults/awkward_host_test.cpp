#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <stdexcept>
#include <string>

#include <probekit/detail/os/posix/descriptor.hpp>

#include "healthy.hpp"
#include "support/eventually.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

namespace {

class SignalAction {
 public:
  SignalAction(int signal, void (*handler)(int))
      : signal_(signal), before_(std::signal(signal, handler)) {}
  SignalAction(const SignalAction&) = delete;
  SignalAction& operator=(const SignalAction&) = delete;
  ~SignalAction() { static_cast<void>(std::signal(signal_, before_)); }

 private:
  int signal_;
  void (*before_)(int);
};

class ClosedDescriptor {
 public:
  explicit ClosedDescriptor(int number)
      : number_(number), saved_(::fcntl(number, F_DUPFD_CLOEXEC, 64)) {
    ::close(number);
  }
  ClosedDescriptor(const ClosedDescriptor&) = delete;
  ClosedDescriptor& operator=(const ClosedDescriptor&) = delete;
  ~ClosedDescriptor() { ::dup2(saved_.get(), number_); }

 private:
  int number_;
  pk::detail::Descriptor saved_;
};

void check_ended_by(const std::string& way, const pk::Result& result) {
  if (way != "deadline") return check_verdict(result, pk::Status::unknown, pk::Reason::cancelled);
  INFO(result);
  CHECK((result.reason == pk::Reason::timeout || result.reason == pk::Reason::broken_body));
}

}  // namespace

TEST_CASE("writing to a peer that has gone raises no SIGPIPE") {
  const SignalAction fatal{SIGPIPE, SIG_DFL};
  const support::Server server{[](support::Connection& connection) { connection.drop(); }};
  const pk::Result result = pk::check(
      pk::TcpSocket{.port = server.port(), .send = std::string(8'000'000, 'x'), .expect = "ok"},
      ample);
  check_verdict(result, pk::Status::failure, pk::Reason::connection_lost);
}

TEST_CASE("every check passes with standard input closed") {
  for (const auto& [name, handler] : healthy_checks()) {
    CAPTURE(name);
    asio::io_context io;
    const pk::Timer makes_the_reactor_first{io.get_executor()};
    pk::Prober prober{io.get_executor(), handler};
    const ClosedDescriptor input{STDIN_FILENO};
    check_success(check_with(io, prober));
  }
}

TEST_CASE("a command's outputs stay apart with all standard descriptors closed") {
  asio::io_context io;
  const pk::Timer makes_the_reactor_first{io.get_executor()};
  pk::Prober prober{io.get_executor(),
                    pk::Exec{.command = {"sh", "-c", "echo b >&2; cat; echo a"}}};
  Outcome outcome;
  {
    const ClosedDescriptor input{STDIN_FILENO};
    const ClosedDescriptor output{STDOUT_FILENO};
    const ClosedDescriptor errors{STDERR_FILENO};
    prober.async_check(ample, outcome.handler());
    io.run();
  }
  check_success(outcome.result);
  CHECK(outcome.result.output == "a\nb\n");
}

TEST_CASE("the host's own children are never reaped") {
  const support::Process own{{"sh", "-c", "exit 7"}};
  REQUIRE(support::eventually([&] { return !support::is_running(own.pid()); }));
  check_success(pk::check(pk::Exec{.command = {"true"}}, ample));
  CHECK(own.wait() == 7);
}

TEST_CASE("with SIGCHLD ignored, Exec is unknown and says why") {
  const SignalAction ignored{SIGCHLD, SIG_IGN};
  const pk::Result result = pk::check(pk::LifecycleHandler{pk::Exec{.command = {"true"}}});
  check_verdict(result, pk::Status::unknown, pk::Reason::agent_error);
  CHECK_THAT(result.message, ContainsSubstring("SIGCHLD"));
}

TEST_CASE("if the host reaps our child, Exec is unknown") {
  asio::io_context io;
  pk::Prober prober{io.get_executor(), pk::Exec{.command = {"true"}}};
  Outcome outcome;
  prober.async_check(ample, outcome.handler());
  REQUIRE(::waitpid(-1, nullptr, 0) > 0);
  io.run();
  check_verdict(outcome.result, pk::Status::unknown, pk::Reason::agent_error);
}

TEST_CASE("a handler that throws leaves the prober usable") {
  asio::io_context io;
  pk::Prober prober{io.get_executor(), healthy_checks().front().handler};
  prober.async_check(ample, [](const pk::Result&) { throw std::runtime_error{"from the host"}; });
  CHECK_THROWS_WITH(io.run(), "from the host");
  check_success(check_with(io, prober));
}

TEST_CASE("an attempt can be ended in every way at every step") {
  const std::string way =
      GENERATE("cancel", "destroy the prober", "destroy the context", "deadline");
  for (const auto& [name, handler] : healthy_checks()) {
    const support::LeakCheck leaks;
    bool ended_early = true;
    for (int steps = 0; ended_early; ++steps) {
      CAPTURE(way, name, steps);
      Outcome outcome;
      auto io = std::make_unique<asio::io_context>();
      auto clock = std::make_unique<pk::testing::VirtualClock>(*io);
      auto prober = std::make_unique<pk::Prober>(io->get_executor(), handler);
      prober->async_check(1s, outcome.handler());
      for (int step = 0; step < steps && outcome.calls == 0; ++step) io->run_one();
      ended_early = outcome.calls == 0;
      CHECK((ended_early || steps > 0));
      if (way == "destroy the context") {
        clock.reset();
        io.reset();
        CHECK(outcome.calls == (ended_early ? 0 : 1));
        continue;
      }
      if (way == "cancel") prober->cancel();
      if (way == "destroy the prober") prober.reset();
      if (way == "deadline") {
        clock->stall(1s);
        clock->advance(0s);
      }
      io->restart();
      io->run();
      CHECK(outcome.calls == 1);
      if (!outcome.result) check_ended_by(way, outcome.result);
    }
    CHECK(leaks.found() == "");
  }
}
