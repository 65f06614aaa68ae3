// From a loaded container to probes, hooks and workloads that run.
#include <csignal>
#include <string>

#include <probekit/prober.hpp>

#include "samples.hpp"
#include "support/server.hpp"

using namespace samples;

TEST_CASE("a manifest's HTTP probe reaches a remapped port") {
  const support::Server server{"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n"};
  auto container = only_container(pod(R"(ports: [{name: web, containerPort: 80}],
      readinessProbe: {httpGet: {port: web}}, lifecycle: {preStop: {httpGet: {port: 80}}})"));
  mf::remap_ports(container, {{80, server.port()}});
  const pk::Result result =
      pk::check(mf::to_probe(container.checks.at(0))->handler, container.target, 20s);
  CHECK(result.status == pk::Status::failure);
  CHECK(result.code == 503);
  CHECK(pk::check(*mf::to_hook(container.checks.at(1)), container.target, 20s));
}

TEST_CASE("ports move by name or number, all at once") {
  auto container = only_container(pod(R"(
      ports: [{name: web, containerPort: 80}, {name: admin, containerPort: 81}],
      livenessProbe: {grpc: {port: 80}}, readinessProbe: {httpGet: {port: admin}},
      startupProbe: {tcpSocket: {port: other}}, lifecycle: {preStop: {sleep: {seconds: 0}}})"));
  const auto number = [&](std::size_t i) {
    return mf::port_number(container.checks.at(i).action, container.target).value_or(0);
  };
  CHECK(number(2) == 0);
  CHECK(mf::port_of(container.checks.at(2).action) == pk::Port{"other"});
  CHECK_FALSE(mf::port_of(container.checks.at(3).action));
  const auto matched = mf::remap_ports(container, {{"web", 81}, {81, 80}, {"other", 5}, {7, 8}});
  CHECK(matched.size() == 3);
  CHECK(number(0) == 81);
  CHECK(number(1) == 80);
  CHECK(number(2) == 5);
}

TEST_CASE("an exec probe gets the container's environment and directory") {
  const auto container = only_container(pod(R"(workingDir: /dev,
      env: [{name: A, value: a}, {name: B, value: $(A)b}],
      livenessProbe: {exec: {command: [sh, -c, 'echo "$B $1 $PWD"', sh, $(B)]}})"));
  CHECK(pk::check(mf::to_probes(container)->liveness->handler, container.target, 20s).output ==
        "ab $(A)b /dev\n");
}

TEST_CASE("a failing hook's message shows no secret") {
  const auto container =
      only_container(pod(R"(
      env: [{name: T, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: U, value: x$(T)}],
      lifecycle: {postStart: {exec: {command: [test, $(U), '!=', x$(T)]}}})") +
                         "--- {kind: Secret, metadata: {name: s}, stringData: {k: s3cr3t}}",
                     {.expansion_scope = mf::ExpansionScope::all});
  const auto result = pk::check(mf::to_lifecycle(container)->post_start, container.target, 20s);
  CHECK(result.code == 1);
  CHECK_THAT(result.message, ContainsSubstring("$(U)") && !ContainsSubstring("s3cr3t"));
}

TEST_CASE("a tcpSocket hook loads, and fails when run") {
  const auto container = only_container(pod("lifecycle: {postStart: {tcpSocket: {port: 1}}}"));
  const auto result = pk::check(*mf::to_hook(container.checks.at(0)), container.target, 20s);
  CHECK(result.status == pk::Status::failure);
  CHECK_THAT(result.message, ContainsSubstring("invalid handler"));
}

TEST_CASE("a container becomes a workload") {
  auto container = only_container(R"(kind: Pod
metadata: {name: web, namespace: shop, uid: u-1}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 7
  containers:
  - name: app
    command: [serve]
    args: [--port, 8080, $(A)]
    workingDir: /srv
    startupProbe: {grpc: {port: 1}, initialDelaySeconds: 2, periodSeconds: 3, timeoutSeconds: 4,
                   failureThreshold: 5, terminationGracePeriodSeconds: 6}
    readinessProbe: {grpc: {port: 1}, successThreshold: 2}
    lifecycle: {stopSignal: SIGQUIT, preStop: {sleep: {seconds: 7}}}
)");
  const auto workload = *mf::to_workload(container);
  CHECK(workload.command == Strings{"serve", "--port", "8080", "$(A)"});
  CHECK(workload.target.name == "Pod/web/app");
  CHECK(workload.target.working_directory == "/srv");
  CHECK(
      workload.target.labels ==
      pk::Labels{{"namespace", "shop"}, {"pod", "web"}, {"pod_uid", "u-1"}, {"container", "app"}});
  CHECK(workload.restart_policy == pk::RestartPolicy::never);
  CHECK(workload.termination_grace == 7s);
  CHECK(workload.lifecycle.stop_signal == SIGQUIT);
  CHECK(static_cast<bool>(workload.lifecycle.pre_stop));
  CHECK_FALSE(static_cast<bool>(workload.lifecycle.post_start));
  CHECK(pk::validate(workload.probes));
  CHECK_FALSE(workload.probes.liveness);
  CHECK(workload.probes.readiness.value().success_threshold == 2);
  const pk::Probe& startup = workload.probes.startup.value();
  CHECK(startup.initial_delay == 2s);
  CHECK(startup.period == 3s);
  CHECK(startup.timeout == 4s);
  CHECK(startup.failure_threshold == 5);
  CHECK(startup.termination_grace == 6s);
  CHECK_FALSE(mf::to_probe(container.checks.back()));

  container.command.clear();
  CHECK_THAT(mf::to_workload(container).error().message, ContainsSubstring("has no command"));
}
