// A monitor on its own thread, and its events in another loop.

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <future>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../monitor/rig.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/resources.hpp"

#include <probekit/monitor_thread.hpp>

namespace monitor_test {

using namespace monitor_rig;

namespace {

const pk::Probes& quick_probes() {
  static const pk::Probes probes{.readiness = pk::Probe{.handler = Passes{}, .period = 1ms}};
  return probes;
}

bool is_readable(const pk::MonitorThread& thread, int wait_ms = 0) {
  pollfd watch{.fd = thread.descriptor(), .events = POLLIN, .revents = 0};
  return ::poll(&watch, 1, wait_ms) == 1;
}

bool goes_on_probing(const pk::Monitor& monitor) {
  const auto attempts = [&] { return monitor.snapshot("app")->readiness->attempts; };
  return support::eventually([&, before = attempts()] { return attempts() > before + 5; });
}

}  // namespace

TEST_CASE("keep_running holds run() for as long as the monitor exists") {
  const bool keep = GENERATE(false, true);
  asio::io_context io;
  std::optional<pk::Monitor> monitor{std::in_place, io.get_executor(),
                                     pk::MonitorOptions{.keep_running = keep}};
  io.poll();
  CHECK(io.stopped() == !keep);
  REQUIRE(monitor->add("app", {}, quick_probes()));
  CHECK(monitor->status().loop_stopped == !keep);
  CHECK(survive_until(io, [&] { return monitor->snapshot("app")->ready; }) == keep);
  monitor.reset();
  io.run();
  CHECK(io.stopped());
}

TEST_CASE("A monitor's own thread outlasts having no targets, and takes no signals", "[threads]") {
  const support::LeakCheck leaks;
  {
    std::atomic<int> blocked{0};
    auto thread = pk::MonitorThread::start({.on_change = [&](const pk::Transition& transition) {
      sigset_t mask{};
      ::pthread_sigmask(SIG_SETMASK, nullptr, &mask);
      if (transition.change == pk::Change::ready) blocked += ::sigismember(&mask, SIGTERM);
    }});
    REQUIRE(thread);
    CHECK(thread->descriptor() == -1);
    CHECK(thread->dispatch() == 0);
    for (int round = 1; round <= 3; ++round) {
      REQUIRE(thread->monitor().add("app", {}, quick_probes()));
      REQUIRE(support::eventually([&] { return blocked == round; }));
      thread->monitor().remove("app");
    }
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("An exception on the monitor's thread is told of, and stops nothing", "[threads]") {
  std::promise<std::string> told;
  const auto on_change = [](const pk::Transition& transition) {
    if (transition.change == pk::Change::ready) throw std::runtime_error{"from the callback"};
  };
  const auto on_exception = [&](const pk::Error& error) {
    told.set_value(error.message);
    throw std::runtime_error{"and another"};
  };
  auto thread = pk::MonitorThread::start({.on_change = on_change}, {.on_exception = on_exception});
  REQUIRE(thread->monitor().add("app", {}, quick_probes()));
  CHECK(told.get_future().get() == "from the callback");
  CHECK(goes_on_probing(thread->monitor()));
}

TEST_CASE("A callback may destroy the monitor's thread", "[threads]") {
  const bool queued = GENERATE(false, true);
  const support::LeakCheck leaks;
  std::optional<pk::MonitorThread> thread;
  std::promise<void> added;
  std::atomic<int> calls{0};
  const auto on_change = [&](const pk::Transition&) {
    added.get_future().wait();
    thread.reset();
    ++calls;
  };
  thread.emplace(*pk::MonitorThread::start({.on_change = on_change}, {.queue_events = queued}));
  CHECK(thread->monitor().add("app", {}, {}));
  CHECK(thread->monitor().add("other", {}, quick_probes()));
  added.set_value();
  if (queued) thread->dispatch();
  CHECK(support::eventually([&] { return calls > 0; }));
  CHECK(leaks.found() == "");
  CHECK(calls == 1);
}

TEST_CASE("A forked copy can destroy a monitor's thread, and the original goes on") {
  std::optional thread{*pk::MonitorThread::start()};
  REQUIRE(thread->monitor().add("app", {}, quick_probes()));
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(20);
    thread.reset();
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(goes_on_probing(thread->monitor()));
}

TEST_CASE("Queued events reach the thread that dispatches them", "[threads]") {
  std::string log;
  std::optional<pk::MonitorThread> thread;
  const auto on_change = [&, ours = std::this_thread::get_id()](const pk::Transition& transition) {
    if (std::this_thread::get_id() != ours || thread->dispatch() != 0) log += "wrong ";
    log += transition.name + ":" + std::string{to_string(transition.change)} + " ";
    if (transition.name == "throws") throw std::runtime_error{"from the callback"};
  };
  thread.emplace(*pk::MonitorThread::start({.on_change = on_change}, {.queue_events = true}));
  pk::Monitor& monitor = thread->monitor();
  CHECK_FALSE(is_readable(*thread));

  SECTION("in order") {
    REQUIRE(monitor.add("app", {}, quick_probes()));
    while (!log.ends_with("ready ") && is_readable(*thread, 20'000)) thread->dispatch();
    CHECK(log == "app:started app:ready ");
  }
  SECTION("but not those of a target that has been removed") {
    REQUIRE(monitor.add("app", {}, {}));
    monitor.remove("app");
    CHECK(thread->dispatch() == 0);
    CHECK(log == "");
  }
  SECTION("even after an exception") {
    REQUIRE(monitor.add("throws", {}, {}));
    for (int call = 0; call < 2; ++call) {
      CHECK_THROWS_AS(thread->dispatch(), std::runtime_error);
      CHECK(is_readable(*thread));
    }
    thread->dispatch();
    CHECK(log == "throws:started throws:ready ");
  }
  CHECK_FALSE(is_readable(*thread));
}

TEST_CASE("A loop that stands still loses attempts first, and is told how many", "[threads]") {
  std::size_t attempts = 0;
  std::vector<std::string> changed;
  auto thread = pk::MonitorThread::start(
      {.on_change = [&](const pk::Transition& transition) { changed.push_back(transition.name); },
       .on_attempt = [&](const pk::AttemptReport&) { ++attempts; }},
      {.queue_events = true, .max_events = 4});
  pk::Monitor& monitor = thread->monitor();
  REQUIRE(monitor.add("app", {}, quick_probes()));
  REQUIRE(goes_on_probing(monitor));
  monitor.mark_stopped("app");
  REQUIRE(monitor.add("kept", {}, {}));
  REQUIRE(monitor.add("dropped", {}, {}));

  const std::size_t made = monitor.snapshot("app")->readiness->attempts;
  CHECK(thread->dispatch() == (made - 1) + 1);
  CHECK(attempts == 1);
  CHECK(changed == std::vector<std::string>{"app", "app", "app", "kept", "kept"});
  CHECK_FALSE(is_readable(*thread));
  CHECK(thread->dispatch() == 0);
}

TEST_CASE("A monitor's thread that cannot start says why") {
  CHECK(pk::MonitorThread::start({}, {.max_events = 0}).error().message ==
        "max_events must be at least 1, not 0");
  std::string message;
  {
    const support::DescriptorShortage shortage{GENERATE(0, 3)};
    message = pk::MonitorThread::start({}, {.queue_events = true}).error().message;
  }
  CHECK(message == "cannot start the monitor's thread: too many open files");
}

}  // namespace monitor_test
