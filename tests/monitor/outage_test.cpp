#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <probekit/exec.hpp>
#include <probekit/tcp_socket.hpp>

#include "rig.hpp"
#include "support/catch.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"

// Many targets hang at once, and there may not be room for all.

namespace monitor_test {

using namespace monitor_rig;

namespace {

/// What happens to each target of a large monitor, on the virtual clock.
struct Fleet {
  struct History {
    std::vector<pk::Duration> passes;
    std::vector<pk::Duration> failures;
    int unknowns = 0;
  };

  explicit Fleet(pk::MonitorOptions options = {})
      : monitor{io.get_executor(), noting(std::move(options))} {}

  pk::MonitorOptions noting(pk::MonitorOptions options) {
    options.threads = pk::Threads::one;
    options.on_attempt = [this](const pk::AttemptReport& report) {
      History& history = (report.name.starts_with("hung") ? hung : healthy)[report.name];
      if (report.result.status == pk::Status::unknown) {
        ++history.unknowns;
      } else {
        (report.result ? history.passes : history.failures).push_back(clock.elapsed());
      }
    };
    return options;
  }

  /// Two of every five hang.
  void add(int count, const pk::ProbeHandler& good, const pk::ProbeHandler& bad,
           pk::Duration period, pk::Start start) {
    for (int i = 0; i < count; ++i) {
      const bool hangs = i % 5 < 2;
      const std::string name = (hangs ? "hung-" : "healthy-") + std::to_string(i);
      (hangs ? hung : healthy)[name];
      const pk::Probe probe{.handler = hangs ? bad : good, .period = period, .timeout = period};
      monitor.add(name, {}, {.liveness = probe}, start);
    }
  }

  /// The longest that any healthy target has gone without a pass, counting from `from`.
  pk::Duration longest_wait(pk::Duration from) const {
    pk::Duration longest{};
    for (const auto& [name, history] : healthy) {
      pk::Duration last = from;
      for (const pk::Duration pass : history.passes) {
        longest = std::max(longest, pass - last);
        last = std::max(last, pass);
      }
      longest = std::max(longest, clock.elapsed() - last);
    }
    return longest;
  }

  /// When the last of the hung targets failed for the `nth` time.
  pk::Duration all_failed(std::size_t nth) const {
    pk::Duration latest{};
    for (const auto& [name, history] : hung) {
      if (history.failures.size() < nth) return pk::no_deadline;
      latest = std::max(latest, history.failures[nth - 1]);
    }
    return latest;
  }

  /// Attempts without a verdict, and failures of healthy targets.
  std::size_t wrong_answers() const {
    std::size_t count = 0;
    for (const auto& [name, history] : hung) count += static_cast<std::size_t>(history.unknowns);
    for (const auto& [name, history] : healthy) {
      count += static_cast<std::size_t>(history.unknowns) + history.failures.size();
    }
    return count;
  }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  std::map<std::string, History> hung;
  std::map<std::string, History> healthy;
  pk::Monitor monitor;
};

/// A machine with a limit on processes that cannot be read. A command is a shell and its child.
struct CrowdedRunner {
  std::shared_ptr<int> free = std::make_shared<int>();

  pk::SendSignal spawn(const pk::Executor& executor, const pk::Command& command,
                       const pk::ProcessEvents& events) const {
    const int taken = std::min(*free, 2);
    *free -= taken;
    pk::Exit exit{.code = taken == 2 ? 0 : 2};
    if (taken == 0) exit = {.error = pk::Reason::out_of_resources, .message = "no processes"};
    const auto timer = std::make_shared<pk::Timer>(executor);
    if (taken != 0) timer->expires_after(command.argv[0] == "hang" && taken == 2 ? 1h : 20ms);
    timer->async_wait([timer, left = free, taken, exit, events](asio::error_code) {
      *left += taken;
      events.on_exit(exit);
    });
    return [weak = std::weak_ptr{timer}](int) {
      if (const auto running = weak.lock()) running->cancel();
    };
  }
};

}  // namespace

TEST_CASE("With descriptors for all, an outage delays nobody") {
  const pk::Start start = GENERATE(pk::Start::now, pk::Start::already_running);
  const support::DescriptorShortage limit{1024};
  Fleet fleet;
  fleet.add(1500, Script{"S", 5ms}, Script{"H"}, 10s, start);
  fleet.clock.advance(41s);
  CHECK(fleet.longest_wait(0s) <= 10100ms);
  CHECK(fleet.all_failed(3) <= 40100ms);
}

TEST_CASE(
    "With too few descriptors, healthy targets get their period back and the rest take turns") {
  const pk::Start start = GENERATE(pk::Start::now, pk::Start::already_running);
  const support::DescriptorShortage limit{256};
  Fleet fleet;
  fleet.add(1250, Script{"S", 5ms}, Script{"H"}, 10s, start);
  fleet.clock.advance(130s);
  const pk::Duration known = fleet.all_failed(1);
  REQUIRE(known < 1min);
  CHECK(fleet.longest_wait(known) <= 10500ms);
  CHECK(fleet.all_failed(3) < 130s);
}

TEST_CASE("Hung targets are not shut out when healthy ones could fill the cap") {
  Fleet fleet{{.max_in_flight = 8}};
  fleet.add(20, Script{"S", 900ms}, Script{"H"}, 1s, pk::Start::now);
  fleet.clock.advance(30s);
  CHECK(fleet.all_failed(3) < 30s);
  CHECK(fleet.longest_wait(10s) <= 2s);
}

TEST_CASE("Real sockets leave the host a reserve of what it had not taken") {
  const support::StalledPort full;
  Fleet fleet;
  const support::DescriptorShortage shortage{160};
  fleet.add(1000, Passes{}, pk::TcpSocket{.port = full.port()}, 10s, pk::Start::now);
  const int before = support::Resources::now().descriptors;
  fleet.clock.advance(15s);
  const int taken = support::Resources::now().descriptors - before;
  CHECK(taken >= 120);
  CHECK(taken <= 145);
  fleet.clock.advance(45s);
  CHECK(fleet.wrong_answers() == 0);
  CHECK(fleet.longest_wait(fleet.all_failed(1)) <= 10s);
}

TEST_CASE("Real commands leave the host its reserve too") {
  const support::DescriptorShortage shortage{96};
  const int before = support::Resources::now().descriptors;
  Fleet fleet;
  fleet.add(150, Passes{}, pk::Exec{.command = {"sleep", "60"}}, 10s, pk::Start::now);
  fleet.clock.advance(15s);
  const int taken = support::Resources::now().descriptors - before;
  CHECK(taken >= 48);
  CHECK(taken <= 88);
}

TEST_CASE("Under a process limit no command loses its turn, and none is blamed for ours") {
  const CrowdedRunner runner;
  *runner.free = GENERATE(16, 40);
  CAPTURE(*runner.free);
  Fleet fleet;
  using Exec = pk::BasicExec<CrowdedRunner>;
  fleet.add(60, Exec{runner, {"pass"}}, Exec{runner, {"hang"}}, 2s, pk::Start::now);
  fleet.clock.advance(150s);
  CHECK(fleet.wrong_answers() == 0);
  CHECK(fleet.all_failed(3) < 150s);
  CHECK(fleet.longest_wait(fleet.all_failed(1)) <= 4s);
}

}  // namespace monitor_test
