#include <probekit/threshold.hpp>

#include <functional>
#include <limits>
#include <string>

#include "rig.hpp"
#include "support/catch.hpp"

namespace monitor_test {

using namespace monitor_rig;

namespace {

/// The verdict after each outcome: S, F, or a dot for none.
std::string verdicts(pk::AnyThresholdPolicy& policy, const std::string& outcomes,
                     pk::Thresholds thresholds) {
  std::string text;
  for (const char letter : outcomes) {
    const auto verdict =
        policy(letter == 'S' ? pk::Outcome::success : pk::Outcome::failure, thresholds).verdict;
    text += std::string{".SF"}.at(verdict ? 1 + static_cast<std::size_t>(*verdict) : 0);
  }
  return text;
}

/// Fails at the threshold's number of failures in all, whatever came between them.
struct InTotal {
  int failures{0};

  pk::Decision operator()(pk::Outcome outcome, pk::Thresholds thresholds) {
    if (outcome == pk::Outcome::failure) ++failures;
    const bool enough = failures >= thresholds.failure;
    return {enough ? pk::Outcome::failure : pk::Outcome::success, {failures, thresholds.failure}};
  }
};

std::string fault_in(pk::ProbeKind kind, const pk::Probe& probe) {
  pk::Probes probes;
  probes[kind] = probe;
  const pk::Expected<void> valid = pk::validate(probes);
  return valid ? "" : valid.error().message;
}

}  // namespace

static_assert(pk::ThresholdPolicy<pk::Consecutive> && pk::ThresholdPolicy<InTotal> &&
              !pk::ThresholdPolicy<int>);

TEST_CASE("Consecutive gives a verdict once a streak reaches its threshold") {
  pk::AnyThresholdPolicy policy;
  CHECK(verdicts(policy, "FFSFFFFSSSF", {.success = 2, .failure = 3}) == ".....FF.SS.");
}

TEST_CASE("Consecutive tells its progress, which stops at the threshold") {
  pk::Consecutive policy;
  for (const int count : {1, 2, 3, 3}) {
    CHECK(policy(pk::Outcome::failure, {}).progress == pk::Progress{count, 3});
  }
  CHECK(policy(pk::Outcome::success, {.success = 5}).progress == pk::Progress{1, 5});
}

TEST_CASE("A copy of a policy has its state and goes its own way") {
  pk::AnyThresholdPolicy policy;
  CHECK(verdicts(policy, "FF", {}) == "..");
  pk::AnyThresholdPolicy copy = policy;
  CHECK(verdicts(policy, "SF", {}) == "S.");
  CHECK(verdicts(copy, "F", {}) == "F");
}

TEST_CASE("A monitor follows the user's policy, and begins it afresh after a kill") {
  Rig rig;
  rig.restart_on_failure();
  pk::Probe probe = every(1s, Script{"FSFFSF"}, 2);
  probe.policy = InTotal{};
  REQUIRE(rig.add({.liveness = probe}));
  CHECK_THAT(rig.run_to(3s),
             ContainsSubstring("2s liveness:S, 3s liveness:F, 3s [liveness_failed]"));
  CHECK(rig.run_to(5s) == "4s liveness:F, 5s liveness:S");
  CHECK_THAT(rig.run_to(6s), StartsWith("6s liveness:F, 6s [liveness_failed]"));
}

TEST_CASE("A replacement's policy is shown what the old one saw") {
  Rig rig;
  const Script script{"FSFSF"};
  REQUIRE(rig.add({.liveness = every(1s, script)}));
  rig.run_to(4s);
  pk::Probe probe = every(1s, script);
  probe.policy = InTotal{};
  REQUIRE(rig.replace({.liveness = probe}));
  CHECK(rig.run_to(9s) == "5s liveness:F, 5s [liveness_failed]");
}

TEST_CASE("Validation names the member at fault") {
  using enum pk::ProbeKind;
  const Script ok{"S"};
  CHECK(fault_in(liveness, {.handler = ok}) == "");
  CHECK(fault_in(liveness, {.handler = ok, .period = 1ms, .timeout = 1h}) == "");
  CHECK(fault_in(readiness, {.handler = ok, .success_threshold = 2, .fast_period = 1ms}) == "");
  CHECK(fault_in(startup, {.handler = ok, .termination_grace = 5s}) == "");

  CHECK(fault_in(startup, {}) == "startup.handler must be set");
  CHECK(fault_in(startup, {.handler = ok, .initial_delay = -1s}) ==
        "startup.initial_delay must be at least 0s, not -1s");
  CHECK(fault_in(liveness, {.handler = ok, .period = 0s}) ==
        "liveness.period must be at least 1ms, not 0s");
  CHECK_THAT(fault_in(liveness, {.handler = ok, .timeout = pk::no_deadline}),
             StartsWith("liveness.timeout must be at most"));
  CHECK(fault_in(liveness, {.handler = ok, .success_threshold = 2}) ==
        "liveness.success_threshold must be 1, not 2");
  CHECK(fault_in(startup, {.handler = ok, .success_threshold = 2}) ==
        "startup.success_threshold must be 1, not 2");
  CHECK(fault_in(readiness, {.handler = ok, .success_threshold = 0}) ==
        "readiness.success_threshold must be at least 1, not 0");
  CHECK(fault_in(readiness, {.handler = ok, .failure_threshold = -1}) ==
        "readiness.failure_threshold must be at least 1, not -1");
  CHECK_THAT(fault_in(readiness, {.handler = ok, .termination_grace = 5s}),
             StartsWith("readiness.termination_grace must not be set"));
  CHECK_THAT(fault_in(liveness, {.handler = ok, .termination_grace = 0s}),
             StartsWith("liveness.termination_grace must be at least"));
  CHECK_THAT(fault_in(liveness, {.handler = ok, .fast_period = 1s}),
             StartsWith("liveness.fast_period must not be set"));
  CHECK_THAT(fault_in(startup, {.handler = ok, .fast_period = 1us}),
             StartsWith("startup.fast_period must be at least 1ms"));
  const std::function<pk::Decision(pk::Outcome, pk::Thresholds)> nothing;
  CHECK(fault_in(startup, {.handler = ok, .policy = nothing}) == "startup.policy must be set");
}

TEST_CASE("The largest settings do not overflow") {
  Rig rig;
  const Script script{"F"};
  const pk::Probe probe{.handler = script,
                        .initial_delay = pk::max_probe_duration,
                        .period = pk::max_probe_duration - 1s,
                        .timeout = pk::max_probe_duration,
                        .failure_threshold = std::numeric_limits<int>::max()};
  REQUIRE(rig.add({.liveness = probe, .readiness = probe}));
  REQUIRE(rig.monitor->add("old", {}, {.startup = probe}, pk::Start::already_running));
  REQUIRE(rig.replace({.liveness = probe, .readiness = probe}));
  CHECK(rig.run_to(1000h) == "0s [started]");
}

}  // namespace monitor_test
