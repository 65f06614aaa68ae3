#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/supervisor.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "support/catch.hpp"
#include "support/signals.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

using Lines = std::vector<std::string>;
using Signals = std::vector<int>;
using Script = pk::testing::ScriptedStrategy;
using Kind = pk::EventKind;

/// A script that always gives `status`, each time after `delay`.
inline Script always(pk::Status status, pk::Duration delay = {}) {
  return Script{Script::Step{status, delay}};
}

/// Fails for good at its first tick, one second after the start.
inline pk::Probe fatal_probe() {
  return {.handler = always(pk::Status::failure), .period = 1s, .failure_threshold = 1};
}

/// A supervisor of fake processes on the virtual clock, and all that it has told.
struct Rig {
  void start() {
    REQUIRE(supervisor->start(workload, runner));
    supervisor->async_wait([this](pk::Exit exit) { end = std::move(exit); });
    advance();
  }

  void advance(pk::Duration length = {}) { clock.advance(length); }

  void stop(const pk::StopOptions& options = {}) {
    REQUIRE(supervisor->stop(options));
    advance();
  }

  void exit(int code) {
    process().exit(code);
    advance();
  }

  pk::testing::FakeProcess process() const { return runner.processes().back(); }

  /// The events since the last call, such as "1.5s Ready".
  Lines news() { return std::exchange(unread, {}); }

  /// The latest event of a kind.
  pk::Event last(Kind kind) const {
    const auto found = std::find_if(events.rbegin(), events.rend(),
                                    [kind](const pk::Event& event) { return event.kind == kind; });
    if (found == events.rend()) FAIL("no event is " << kind);
    return *found;
  }

  Lines times_of(const Script& script) const {
    Lines times;
    for (const pk::TimePoint time : script.attempt_times()) {
      times.push_back(pk::format_duration(time - began));
    }
    return times;
  }

  void record(const pk::Event& event) {
    events.push_back(event);
    unread.push_back(
        pk::format_duration(clock.elapsed()).append(" ").append(to_string(event.kind)));
    if (react) react(event);
  }

  asio::io_context io{};
  pk::testing::VirtualClock clock{io};
  pk::TimePoint began = clock.now();
  pk::testing::FakeRunner runner{};
  pk::Workload workload{.command = {"/usr/bin/app"}};
  std::function<void(const pk::Event&)> react{};
  std::vector<pk::Event> events{};
  Lines unread{};
  std::vector<pk::Status> attempts{};
  std::string output{};
  std::optional<pk::Exit> end{};
  std::optional<pk::Supervisor> supervisor{
      std::in_place, io.get_executor(),
      pk::SupervisorOptions{
          .on_event = [this](const pk::Event& event) { record(event); },
          .on_attempt =
              [this](const pk::AttemptReport& report) { attempts.push_back(report.result.status); },
          .on_output = [this](pk::OutputStream, std::string_view text) { output += text; }}};
};
