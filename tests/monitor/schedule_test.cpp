#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <probekit/detail/monitor/due_queue.hpp>

#include "rig.hpp"
#include "support/catch.hpp"

// When attempts begin, and what it costs to wait for that.

namespace monitor_test {

using namespace monitor_rig;

TEST_CASE("Periods do not drift") {
  Rig rig;
  const Script script{"S", 7ms};
  const pk::TimePoint begin = rig.clock.now();
  REQUIRE(rig.add({.liveness = every(30ms, script)}));
  rig.run_to(30s);
  CHECK(script.starts().size() == 1000);
  CHECK(script.starts().back() == begin + 30s);
}

TEST_CASE("Ticks that a slow attempt or a stall made us miss do not burst") {
  Rig rig;
  const Script script{{{'S', 5500ms}, {'S', 0s}}};
  REQUIRE(rig.add({.liveness = every(1s, script)}));
  rig.run_to(8s);
  rig.clock.stall(4500ms);
  rig.run_to(14s);
  CHECK(rig.starts(script) == "1s 6.5s 7s 8s 12.5s 13s 14s");
}

TEST_CASE("Targets that are already running are spread evenly, whatever their delay") {
  Rig rig;
  const Script script{"S"};
  const pk::TimePoint begin = rig.clock.now();
  const pk::Probe probe{.handler = script, .initial_delay = 1h};
  for (int i = 0; i < 500; ++i) {
    rig.monitor->add(std::to_string(i), {}, {.readiness = probe}, pk::Start::already_running);
  }
  rig.run_to(10s);
  std::array<int, 10> per_second{};
  for (const pk::TimePoint start : script.starts()) {
    ++per_second.at(static_cast<std::size_t>((start - begin - 1ns) / 1s));
  }
  CHECK(script.starts().size() == 500);
  for (const int count : per_second) CHECK((count >= 47 && count <= 53));
}

TEST_CASE("Attempts beyond the cap wait their turn, and the wait is not charged to them") {
  Rig rig{{.max_in_flight = 2}};
  const std::vector scripts{Script{"S", 3s}, Script{"S", 3s}, Script{"S", 3s}, Script{"S", 3s},
                            Script{"S", 3s}};
  for (const Script& script : scripts) {
    rig.monitor->add(std::to_string(rig.monitor->size()), {},
                     {.liveness = pk::Probe{.handler = script, .period = 1s, .timeout = 3100ms}});
  }
  rig.run_to(15s);
  CHECK(rig.starts(scripts[0]) == "1s 7s");
  CHECK(rig.starts(scripts[1]) == "1s 10s");
  CHECK(rig.starts(scripts[2]) == "4s 10s");
  CHECK(rig.starts(scripts[3]) == "4s 13s");
  CHECK(rig.starts(scripts[4]) == "7s 13s");
  REQUIRE(rig.results.size() == 8);
  for (const pk::Result& result : rig.results) {
    CHECK(result.status == pk::Status::success);
    CHECK(result.timings.total == 3s);
  }
}

TEST_CASE("A cap of zero is no cap") {
  Rig rig{{.max_in_flight = 0}};
  const Script script{"H"};
  for (int i = 0; i < 300; ++i) rig.monitor->add(std::to_string(i), {}, {every(1s, script)});
  rig.run_to(0s);
  CHECK(script.starts().size() == 300);
}

TEST_CASE("Ticks within the slack share a wake-up, and none is early") {
  const auto [slack, period, expected] = GENERATE(table<pk::Duration, pk::Duration, std::string>({
      {6ms, 1s, "1.006s 1.006s 1.006s 1.009s"},
      {6ms, 30ms, "33ms 33ms 39ms 39ms"},
      {0ms, 1s, "1s 1.003s 1.006s 1.009s"},
  }));
  Rig rig{{.slack = slack}};
  const Script script{"S"};
  for (const pk::Duration time : {0ms, 3ms, 6ms, 9ms}) {
    rig.run_to(time);
    rig.monitor->add(pk::format_duration(time), {}, {.liveness = every(period, script)});
  }
  rig.run_to(period + 20ms);
  CHECK(rig.starts(script) == expected);
}

TEST_CASE("At 3,000 attempts a second a wake-up starts about twenty") {
  Rig rig;
  const Script script{"S", 400us};
  const pk::Probes probes{.liveness = every(1s, script)};
  for (int i = 0; i < 3000; ++i) {
    rig.monitor->add(std::to_string(i), {}, probes, pk::Start::already_running);
  }
  rig.run_to(500ms);
  const std::vector<pk::TimePoint> starts = script.starts();
  const std::set<pk::TimePoint> wakes(starts.begin(), starts.end());
  CHECK(starts.size() > 1450);
  CHECK(starts.size() / wakes.size() >= 15);
  CHECK(starts.size() / wakes.size() <= 25);
}

TEST_CASE("An idle monitor has one wait, for the next thing that is due") {
  Rig rig;
  const pk::TimePoint begin = rig.clock.now();
  const auto& waits =
      pk::detail::VirtualWaitQueue::of(asio::use_service<pk::detail::Clock>(rig.io));
  rig.monitor->add("soon", {}, {.liveness = pk::Probe{.handler = Script{"S", 1ms}}});
  rig.monitor->add("late", {}, {.liveness = every(1h, Script{"S"})});
  rig.run_to(10s + 1ms);
  REQUIRE(waits.size() == 1);
  CHECK(waits.first_due_by(pk::TimePoint::max())->expiry == begin + 20s);

  rig.monitor->remove("soon");
  rig.run_to(11s);
  REQUIRE(waits.size() == 1);
  CHECK(waits.first_due_by(pk::TimePoint::max())->expiry == begin + 1h);

  rig.monitor->mark_stopped("late");
  rig.run_to(12s);
  CHECK(waits.size() == 0);
}

TEST_CASE("The due queue agrees with a sorted map") {
  namespace monitoring = pk::detail::monitoring;
  std::mt19937 random{7};
  std::vector<monitoring::DueItem> items(100);
  std::multimap<pk::TimePoint, monitoring::DueItem*> expected;
  monitoring::DueQueue queue;
  queue.reserve(items.size());
  for (int step = 0; step < 3000; ++step) {
    monitoring::DueItem* item = &items[random() % items.size()];
    if (!expected.empty() && random() % 4 == 0) item = &queue.first();
    queue.set(*item, monitoring::never);
    std::erase_if(expected, [item](const auto& entry) { return entry.second == item; });
    if (random() % 5 != 0) {
      const pk::TimePoint due{1ms * (random() % 200)};
      queue.set(*item, due, 6ms);
      expected.emplace(due, item);
    }
    if (expected.empty()) continue;
    REQUIRE(&queue.first() == expected.begin()->second);
    REQUIRE(queue.wake() == std::prev(expected.upper_bound(queue.first_due() + 6ms))->first);
  }
}

}  // namespace monitor_test
