// From YAML to the order of starting and stopping, on the virtual clock.

#include <algorithm>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include <asio/io_context.hpp>

#include <probekit/manifest_pod.hpp>
#include <probekit/testing/fake_runner.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <probekit/workload_group.hpp>

#include "manifests.hpp"

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;
using Names = std::vector<std::string>;

struct FakePod {
  explicit FakePod(const std::string& spec) {
    auto plan = pk::manifest::to_group(pods::load_spec(spec));
    REQUIRE(plan);
    REQUIRE(group.start(std::move(*plan), runner));
    clock.advance(0s);
  }

  Names started() const {
    Names names;
    for (const auto& process : runner.processes()) names.push_back(process.command().target_name);
    return names;
  }

  /// Those that still run, though they have had a signal.
  Names signalled() const {
    Names names;
    for (const auto& process : runner.processes()) {
      if (!process.running() || process.signals().empty()) continue;
      names.push_back(process.command().target_name);
    }
    return names;
  }

  void exit(const std::string& name, int code) {
    const auto& all = runner.processes();
    const auto latest = std::find_if(all.rbegin(), all.rend(), [&](const auto& process) {
      return process.command().target_name == name;
    });
    REQUIRE(latest != all.rend());
    latest->exit(code);
    clock.advance(0s);
  }

  pk::GroupPhase phase() const { return group.status().phase; }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::testing::FakeRunner runner;
  pk::WorkloadGroup group{io.get_executor()};
};

std::string named(const std::string& name, const std::string& more = {}) {
  return "{name: " + name + ", command: [x], " + more + "}, ";
}

std::string sidecar(const std::string& name, const std::string& more = {}) {
  return named(name, "restartPolicy: Always, " + more);
}

std::string pod_of(const std::string& init, const std::string& regular,
                   const std::string& more = {}) {
  return "initContainers: [" + init + "], containers: [" + regular + "], " + more;
}

constexpr const char* slow_post_start = "lifecycle: {postStart: {sleep: {seconds: 5}}}";

}  // namespace

TEST_CASE("A pod's containers start one after another, each held back as by the kubelet") {
  FakePod pod{pod_of(named("first") + sidecar("proxy", slow_post_start) + named("second"),
                     named("app", slow_post_start) + named("worker"))};
  pod.clock.advance(1h);
  CHECK(pod.started() == Names{"first"});
  pod.exit("first", 0);
  pod.clock.advance(4s);
  CHECK(pod.started() == Names{"first", "proxy"});
  pod.clock.advance(1s);
  CHECK(pod.started() == Names{"first", "proxy", "second"});
  pod.exit("second", 0);
  pod.clock.advance(4s);
  CHECK(pod.started() == Names{"first", "proxy", "second", "app"});
  CHECK(pod.phase() == pk::GroupPhase::pending);
  pod.clock.advance(1s);
  CHECK(pod.started() == Names{"first", "proxy", "second", "app", "worker"});
  CHECK(pod.phase() == pk::GroupPhase::running);
  CHECK(pod.group.status().ready);
}

TEST_CASE("A regular container that fails holds back no later one") {
  FakePod pod{pod_of("", named("app", slow_post_start) + named("worker"), "restartPolicy: Never")};
  pod.exit("app", 1);
  CHECK(pod.started() == Names{"app", "worker"});
  pod.exit("worker", 0);
  CHECK(pod.phase() == pk::GroupPhase::failed);
  CHECK(pod.group.status().member == "app");
}

TEST_CASE("A failed init container is retried, unless the pod never restarts") {
  const std::string init = sidecar("proxy") + named("migrate");
  FakePod retried{pod_of(init, named("app"))};
  retried.exit("migrate", 1);
  retried.exit("migrate", 0);
  CHECK(retried.started() == Names{"proxy", "migrate", "migrate", "app"});

  FakePod failed{pod_of(init, named("app"), "restartPolicy: Never")};
  failed.exit("migrate", 1);
  CHECK(failed.phase() == pk::GroupPhase::failed);
  CHECK(failed.signalled() == Names{"proxy"});
  CHECK(failed.started() == Names{"proxy", "migrate"});
}

TEST_CASE("Regular containers stop together, and then the sidecars, last to first") {
  FakePod pod{pod_of(sidecar("proxy") + named("migrate") + sidecar("logs"),
                     named("app") + named("worker"))};
  pod.exit("migrate", 0);
  REQUIRE(pod.group.stop());
  pod.clock.advance(0s);
  CHECK(pod.signalled() == Names{"app", "worker"});
  pod.exit("app", 0);
  CHECK(pod.signalled() == Names{"worker"});
  pod.exit("worker", 0);
  CHECK(pod.signalled() == Names{"logs"});
  pod.exit("logs", 143);
  CHECK(pod.signalled() == Names{"proxy"});
  pod.exit("proxy", 143);
  CHECK(pod.phase() == pk::GroupPhase::succeeded);
}

TEST_CASE("A sidecar is restarted in a pod that never restarts, and does not keep it alive") {
  FakePod pod{pod_of(sidecar("proxy"), named("job"), "restartPolicy: Never")};
  pod.exit("proxy", 0);
  CHECK(pod.started() == Names{"proxy", "job", "proxy"});
  pod.exit("job", 0);
  CHECK(pod.signalled() == Names{"proxy"});
  pod.clock.advance(30s);
  CHECK(pod.phase() == pk::GroupPhase::succeeded);
}

TEST_CASE("RestartAllContainers begins again with the first init container") {
  FakePod pod{pod_of(named("migrate"),
                     named("app",
                           "restartPolicy: Never, restartPolicyRules: [{action: "
                           "RestartAllContainers, exitCodes: {operator: In, values: [88]}}]") +
                         named("worker"))};
  pod.exit("migrate", 0);
  pod.exit("app", 88);
  CHECK(pod.started() == Names{"migrate", "app", "worker", "migrate"});
  CHECK(pod.runner.processes().at(2).signals() == std::vector{SIGKILL});
}

TEST_CASE("activeDeadlineSeconds counts the time of init containers") {
  FakePod pod{pod_of(named("migrate"), named("app"), "activeDeadlineSeconds: 60")};
  pod.clock.advance(50s);
  pod.exit("migrate", 0);
  pod.clock.advance(9s);
  CHECK(pod.signalled().empty());
  pod.clock.advance(1s);
  CHECK(pod.signalled() == Names{"app"});
  pod.exit("app", 0);
  CHECK(pod.phase() == pk::GroupPhase::failed);
  CHECK(pod.group.status().reason == pk::Reason::timeout);
}
