#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/sleep.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <probekit/workload_group.hpp>

#include "support/catch.hpp"
#include "support/signals.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

using Lines = std::vector<std::string>;
using Script = pk::testing::ScriptedStrategy;
using Kind = pk::EventKind;
using Phase = pk::GroupPhase;
using Policy = pk::RestartPolicy;

inline Lines sorted(Lines lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

/// Gives `status` every time, after `delay`.
inline Script always(pk::Status status, pk::Duration delay = {}) {
  return Script{Script::Step{status, delay}};
}

/// Passes for the first time `delay` after the start.
inline pk::Probe passing_after(pk::Duration delay) {
  return {.handler = always(pk::Status::success), .initial_delay = delay};
}

/// Fails for good at its first tick, one second after the start.
inline pk::Probe fatal_probe() {
  return {.handler = always(pk::Status::failure), .period = 1s, .failure_threshold = 1};
}

/// A group of fake processes on the virtual clock, and all that was done to them.
struct GroupRig {
  /// The runner. It notes each start and each signal.
  struct Recorder {
    GroupRig* rig;

    pk::SendSignal spawn(const pk::Executor& executor, const pk::Command& command,
                         pk::ProcessEvents handlers) const {
      rig->note("start " + command.target_name);
      return [noted = rig, name = command.target_name,
              send = rig->runner.spawn(executor, command, std::move(handlers))](int signal) {
        std::string word = std::to_string(signal);
        if (signal == SIGKILL) word = "KILL";
        if (signal == SIGTERM) word = "TERM";
        noted->note(word + ' ' + name);
        send(signal);
      };
    }
  };

  /// The reference lasts until the next member is added.
  pk::Workload& add(const std::string& name, std::vector<pk::GroupDependency> depends_on = {},
                    pk::MemberKind kind = pk::MemberKind::regular) {
    plan.members.push_back({.workload = {.command = {"/bin/" + name}, .restart_policy = policy},
                            .kind = kind,
                            .depends_on = std::move(depends_on)});
    return plan.members.back().workload;
  }

  /// These three add a pod's containers, in the order of its spec.
  pk::Workload& init(const std::string& name) {
    return add(name, std::exchange(previous, {{name, pk::Until::completed}}), pk::MemberKind::init);
  }
  pk::Workload& sidecar(const std::string& name) {
    return add(name, std::exchange(previous, {{name, pk::Until::started}}),
               pk::MemberKind::sidecar);
  }
  pk::Workload& container(const std::string& name) {
    return add(name, std::exchange(previous, {{name, pk::Until::attempted}}));
  }

  void start() {
    const pk::Expected<void> started = group->start(plan, Recorder{this});
    if (!started) FAIL(started.error());
    group->async_wait([this](pk::Exit how) { end = std::move(how); });
    advance();
  }

  void advance(pk::Duration length = {}) { clock.advance(length); }

  void stop(const pk::StopOptions& options = {}) {
    REQUIRE(group->stop(options));
    advance();
  }

  /// The member's latest.
  pk::testing::FakeProcess process(std::string_view name) const {
    const auto& all = runner.processes();
    const auto found = std::find_if(all.rbegin(), all.rend(), [name](const auto& one) {
      return one.command().target_name == name;
    });
    if (found == all.rend()) FAIL(name << " has not started");
    return *found;
  }

  void exit(std::string_view name, int code) {
    process(name).exit(code);
    advance();
  }

  /// What was done to processes since the last call, such as "5s TERM db".
  Lines done() { return std::exchange(unread, {}); }

  void note(const std::string& what) {
    unread.push_back(pk::format_duration(clock.elapsed()) + ' ' + what);
  }

  /// The messages of all events of a kind.
  Lines told(Kind kind) const {
    Lines messages;
    for (const pk::Event& event : events) {
      if (event.kind == kind) messages.push_back(event.message);
    }
    return messages;
  }

  Phase phase() const { return group->status().phase; }
  bool ready() const { return group->status().ready; }

  pk::GroupOptions callbacks() {
    return {
        .on_event =
            [this](const pk::Event& event) {
              events.push_back(event);
              if (react) react(event);
            },
        .on_change =
            [this](const pk::GroupStatus& status) {
              changes.push_back(std::string{to_string(status.phase)} +
                                (status.ready ? ", ready" : ""));
            },
        .on_line =
            [this](const pk::OutputLine& line) {
              const bool errors = line.stream == pk::OutputStream::standard_error;
              lines.push_back(std::string{line.name}.append(errors ? "!" : ":").append(line.text));
              if (line.partial) lines.back() += '+';
              if (read) read(line);
            }};
  }

  asio::io_context io{};
  pk::testing::VirtualClock clock{io};
  pk::testing::FakeRunner runner{};
  pk::GroupPlan plan{};
  /// For the members that are added from now on.
  Policy policy = Policy::always;
  std::vector<pk::GroupDependency> previous{};
  std::function<void(const pk::Event&)> react{};
  std::function<void(const pk::OutputLine&)> read{};
  std::vector<pk::Event> events{};
  Lines unread{};
  Lines changes{};
  Lines lines{};
  std::optional<pk::Exit> end{};
  std::optional<pk::WorkloadGroup> group{std::in_place, io.get_executor(), callbacks()};
};
