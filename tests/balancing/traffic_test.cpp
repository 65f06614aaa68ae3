// Handles, reported traffic and ejection.

#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../monitor/rig.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"

#include <probekit/monitor_thread.hpp>

namespace monitor_test {

using namespace monitor_rig;

namespace {

void report(const pk::TargetHandle& handle, const std::string& letters) {
  for (const char letter : letters) CHECK(handle.report(result_for(letter)));
}

/// Adds "app", lets its first attempt run, and gives its handle.
pk::TargetHandle add_backend(Rig& rig, const pk::Probe& readiness) {
  REQUIRE(rig.add({.readiness = readiness}));
  rig.run_to(0s);
  return rig.monitor->handle("app").value();
}

}  // namespace

TEST_CASE("A handle follows its target through replace and restart") {
  Rig rig;
  CHECK_FALSE(rig.monitor->handle("app"));
  const pk::TargetHandle app = add_backend(rig, every(1s, Script{"SFFFS"}));
  CHECK(app.ready());
  rig.run_to(3s);
  CHECK_FALSE(app.ready());
  REQUIRE(rig.replace({.readiness = every(1s, Script{"S"})}));
  rig.run_to(4s);
  CHECK(app.ready());
  rig.monitor->mark_restarted("app");
  CHECK_FALSE(app.ready());
  rig.run_to(4s);
  CHECK(app.ready());
  REQUIRE(rig.replace({}));
  CHECK(app.ready());
  CHECK_FALSE(app.report(result_for('S')));
  CHECK_FALSE(app.report(result_for('F')));
}

TEST_CASE("A handle is never ready once its target, monitor or context has gone") {
  auto io = std::make_unique<asio::io_context>();
  std::optional<pk::Monitor> monitor{std::in_place, io->get_executor()};
  const pk::Probes probes{.readiness = pk::Probe{.handler = Passes{}}};
  REQUIRE(monitor->add("app", {}, probes));
  const pk::TargetHandle app = monitor->handle("app").value();
  REQUIRE(survive_until(*io, [&] { return app.ready(); }));

  SECTION("removed, and added anew") {
    monitor->remove("app");
    REQUIRE(monitor->add("app", {}, probes));
    REQUIRE(survive_until(*io, [&] { return monitor->handle("app")->ready(); }));
  }
  SECTION("the monitor") { monitor.reset(); }
  SECTION("the context") { io.reset(); }

  for (const pk::TargetHandle& gone : {app, pk::TargetHandle{}}) {
    CHECK_FALSE(gone.ready());
    CHECK_FALSE(gone.report(result_for('S')));
    CHECK_FALSE(gone.report(result_for('F')));
  }
}

TEST_CASE("Reported failures in a row fail readiness, and the probe brings it back") {
  Rig rig;
  const pk::TargetHandle app = add_backend(rig, every(10s, Script{"S"}));
  report(app, "FFSFFWFUF");
  CHECK(app.ready());
  report(app, "F");
  CHECK_FALSE(app.ready());
  CHECK(rig.run_to(10s) == "0s [not_ready], 10s readiness:S, 10s [ready]");
  const pk::Transition& down = rig.transitions.at(2);
  CHECK(down.passive);
  CHECK(down.progress == pk::Progress{3, 3});
  CHECK(down.result.value().message == "nobody there");
  CHECK_FALSE(rig.transitions.at(3).passive);
}

TEST_CASE("Reports and attempts make one streak") {
  Rig rig;
  pk::Probe probe = every(1s, Script{"SSFS"});
  probe.success_threshold = 2;
  const pk::TargetHandle app = add_backend(rig, probe);
  rig.run_to(1s);
  report(app, "F");
  rig.run_to(2s);
  CHECK(app.ready());
  report(app, "F");
  CHECK_FALSE(app.ready());
  rig.run_to(3s);
  CHECK_FALSE(app.ready());
  report(app, "S");
  CHECK(app.ready());
}

TEST_CASE("Requests that succeed do not hide a failing probe") {
  Rig rig;
  const pk::TargetHandle app = add_backend(rig, every(1s, Script{"SF"}));
  for (const auto time : {1s, 2s, 3s}) {
    CHECK(app.ready());
    report(app, "SSS");
    rig.run_to(time);
  }
  CHECK_FALSE(app.ready());
  report(app, "SSS");
  CHECK_FALSE(app.ready());
}

TEST_CASE("After one failed attempt, scattered failures of requests do not add up") {
  Rig rig;
  const pk::TargetHandle app = add_backend(rig, every(1s, Script{"SF"}));
  rig.run_to(1s);
  report(app, "FSFSFSF");
  CHECK(app.ready());
  report(app, "F");
  CHECK_FALSE(app.ready());
}

TEST_CASE("A policy sees deferred successes in order, up to 64 of a run") {
  Rig rig;
  std::string seen;
  pk::Probe probe = every(1s, Script{"S"});
  probe.policy = [&seen](pk::Outcome outcome, pk::Thresholds) {
    seen += outcome == pk::Outcome::success ? 'S' : 'F';
    return pk::Decision{.verdict = pk::Outcome::success};
  };
  const pk::TargetHandle app = add_backend(rig, probe);
  report(app, "SSF" + std::string(100, 'S'));
  CHECK(seen == "SSSF");
  rig.run_to(1s);
  CHECK(seen == "SSSF" + std::string(65, 'S'));
}

TEST_CASE("An exception from the policy reaches the reporter, and probing goes on") {
  Rig rig;
  pk::Probe probe = every(1s, Script{"S"});
  probe.policy = [](pk::Outcome outcome, pk::Thresholds) {
    if (outcome == pk::Outcome::failure) throw std::runtime_error{"policy"};
    return pk::Decision{.verdict = outcome};
  };
  const pk::TargetHandle app = add_backend(rig, probe);
  CHECK_THROWS_AS(app.report(result_for('F')), std::runtime_error);
  CHECK(rig.run_to(1s) == "1s readiness:S");
}

TEST_CASE("Reports count neither before the probe may run, nor against its fast period") {
  Rig rig;
  pk::Probe probe = every(1min, Script{"F"});
  probe.initial_delay = 5s;
  probe.fast_period = 2s;
  const pk::TargetHandle app = add_backend(rig, probe);
  report(app, "S");
  CHECK_FALSE(app.ready());
  CHECK(rig.run_to(6s) == "5s readiness+F");
  report(app, "FFFF");
  CHECK(rig.run_to(7s) == "7s readiness+F");
}

TEST_CASE("An ejected target is left alone, and is back when its probe then passes") {
  Rig rig;
  const pk::TargetHandle app = add_backend(rig, every(2s, Script{"SFS"}));
  rig.run_to(1s);
  REQUIRE(rig.monitor->eject("app", 30s));
  CHECK_FALSE(app.ready());
  report(app, "SSS");
  CHECK(rig.run_to(30s) == "1s [not_ready]");
  CHECK(rig.app().ejected);
  CHECK_FALSE(rig.app().stale);
  CHECK(rig.run_to(33s) == "31s readiness+F, 33s readiness:S, 33s [ready]");
  CHECK_FALSE(rig.app().ejected);
}

TEST_CASE("What ends an ejection early, and what does not") {
  Rig rig;
  const Script slow{"S", 1s};
  add_backend(rig, every(10s, slow));
  REQUIRE(rig.monitor->eject("app", 30s));
  CHECK(rig.run_to(2s) == "");
  CHECK(slow.interruptions() == 1);

  SECTION("not a trigger") {
    rig.monitor->trigger("app", pk::ProbeKind::readiness);
    CHECK(rig.run_to(29s) == "3s readiness+S");
  }
  SECTION("not new settings") {
    REQUIRE(rig.replace({.readiness = every(1s, Script{"S"})}));
    CHECK(rig.run_to(29s) == "");
    rig.run_to(30s);
    CHECK(rig.app().ready);
  }
  SECTION("another ejection") {
    REQUIRE(rig.monitor->eject("app", 0s));
    CHECK(rig.run_to(3s) == "3s readiness+S, 3s [ready]");
  }
  SECTION("a restart") {
    rig.monitor->mark_restarted("app");
    CHECK(rig.run_to(3s) == "2s [started], 3s readiness+S, 3s [ready]");
  }
}

TEST_CASE("An ejection that cannot work says why") {
  Rig rig;
  REQUIRE(rig.add({}));
  CHECK(rig.monitor->eject("db", 1s).error().message == "target \"db\": there is no such target");
  CHECK(rig.monitor->eject("app", 1s).error().message ==
        "target \"app\": it has no readiness probe to bring it back");
  CHECK_FALSE(rig.monitor->eject("app", pk::no_deadline));
  CHECK(rig.monitor->eject("app", -1s).error().message ==
        "target \"app\": an ejection must be at least 0s, not -1s");
  CHECK(rig.app().ready);
}

TEST_CASE("A target that is dead from the start is told of once for each start, if asked") {
  const bool asked = GENERATE(false, true);
  Rig rig{{.report_initial_failure = asked}};
  add_backend(rig, every(1s, Script{"F"}, 2));
  CHECK(rig.run_to(3s) == std::string{"1s readiness:F, 2s readiness:F, "} +
                              (asked ? "2s [not_ready], " : "") + "3s readiness:F");
  rig.monitor->mark_restarted("app");
  rig.run_to(1min);
  CHECK(rig.transitions.size() == (asked ? 4 : 2));
  CHECK(rig.transitions.back().result.has_value() == asked);
}

TEST_CASE("A target that has been ready fails once, whatever is asked") {
  Rig rig{{.report_initial_failure = true}};
  add_backend(rig, every(1s, Script{"SF"}, 1));
  CHECK(rig.run_to(2s) == "1s readiness:F, 1s [not_ready], 2s readiness:F");
}

TEST_CASE("Threads report and ask while the monitor changes and ends", "[threads]") {
  std::atomic<int> changes{0};
  std::atomic<bool> in_turn{true};
  const auto on_change = [&](const pk::Transition& transition) {
    if (transition.change == pk::Change::started) return;
    if ((transition.change == pk::Change::ready) != (changes++ % 2 == 0)) in_turn = false;
  };
  std::optional thread{*pk::MonitorThread::start({.on_change = on_change})};
  const pk::Probes probes{.readiness = pk::Probe{.handler = Passes{}, .period = 1ms}};
  REQUIRE(thread->monitor().add("app", {}, probes));
  const pk::TargetHandle app = thread->monitor().handle("app").value();
  std::vector<std::thread> workers;
  workers.reserve(3);
  for (int i = 0; i < 3; ++i) {
    workers.emplace_back([app] {
      for (unsigned n = 0; app.report(result_for(app.ready() && n % 8 < 4 ? 'F' : 'S')); ++n) {
        std::this_thread::yield();
      }
    });
  }
  CHECK(support::eventually([&] {
    return thread->monitor().replace("app", {}, probes) && thread->monitor().eject("app", 0s) &&
           changes > 200;
  }));
  thread.reset();
  for (std::thread& worker : workers) worker.join();
  CHECK(in_turn);
  CHECK_FALSE(app.ready());
}

}  // namespace monitor_test
