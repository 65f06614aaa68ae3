#include <cerrno>

#include <probekit/monitor.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "healthy.hpp"
#include "system_calls.hpp"

namespace {

/// Runs "hang" until it is killed. Anything else is a shell that cannot fork meanwhile.
struct OneProcessToSpare {
  std::shared_ptr<bool> taken = std::make_shared<bool>(false);

  pk::SendSignal spawn(const pk::Executor& executor, const pk::Command& command,
                       const pk::ProcessEvents& events) const {
    if (command.argv.front() == "hang") {
      *taken = true;
      return [flag = taken](int) { *flag = false; };
    }
    asio::post(executor, [events, code = *taken ? 2 : 0] { events.on_exit({.code = code}); });
    return [](int) {};
  }
};

}  // namespace

TEST_CASE("a command that fails while our hung ones have taken the processes is not blamed") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Monitor monitor{io.get_executor()};
  const OneProcessToSpare runner;
  for (const std::string name : {"hang", "pass"}) {
    const pk::BasicExec<OneProcessToSpare> exec{.runner = runner, .command = {name}};
    REQUIRE(monitor.add(
        name, {},
        {.liveness =
             pk::Probe{.handler = exec, .period = 1s, .timeout = 500ms, .failure_threshold = 1}}));
  }
  const FailingCall no_threads{"pthread_create", EAGAIN};
  clock.advance(1900ms);
  CHECK_FALSE(monitor.snapshot("hang")->live);
  CHECK(monitor.snapshot("pass")->liveness->status == pk::Status::success);
  CHECK(monitor.snapshot("pass")->live);
}
