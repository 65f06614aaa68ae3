// Kubernetes' defaults and validation.
#include <csignal>
#include <string>

#include "samples.hpp"

using namespace samples;

TEST_CASE("absent and zero numbers take Kubernetes' defaults") {
  const auto container = only_container(pod(
      "livenessProbe: {httpGet: {port: 80, path: '', scheme: ''}, exec: null, periodSeconds: 0}"));
  const auto& check = container.checks.at(0);
  CHECK(check.initial_delay == 0s);
  CHECK(check.period == 10s);
  CHECK(check.timeout == 1s);
  CHECK(check.success_threshold == 1);
  CHECK(check.failure_threshold == 3);
  CHECK_FALSE(check.termination_grace);
  const auto& http = std::get<pk::HttpGet>(check.action);
  CHECK(http.path == "/");
  CHECK(http.scheme == pk::Scheme::http);
  CHECK(container.termination_grace == 30s);
  CHECK(container.restart_policy == pk::RestartPolicy::always);
  CHECK(container.stop_signal == SIGTERM);
}

TEST_CASE("the pod's grace period may be zero, and is one second if negative") {
  const auto grace = [](const std::string& written) {
    return only_container(pod("image: x", "terminationGracePeriodSeconds: " + written))
        .termination_grace;
  };
  CHECK(grace("0") == 0s);
  CHECK(grace("-5") == 1s);
  CHECK(grace("9000000000000000000") == pk::max_probe_duration);
}

TEST_CASE("the fields of each action reach its strategy") {
  const auto checks = only_container(pod(R"(
      livenessProbe: {httpGet: {port: web, host: h, scheme: HTTPS, path: /a,
                                httpHeaders: [{name: X-A, value: b}]}},
      readinessProbe: {httpGet: {port: 1, protocol: HTTP2}},
      startupProbe: {grpc: {port: 2, service: db, mode: TLS}})"))
                          .checks;
  const auto& https = std::get<pk::HttpGet>(checks.at(0).action);
  CHECK(https.port == pk::Port{"web"});
  CHECK(https.host == "h");
  CHECK(https.scheme == pk::Scheme::https);
  CHECK(https.headers.at(0).name + https.headers.at(0).value == "X-Ab");
  CHECK(std::get<pk::HttpGet>(checks.at(1).action).protocol == pk::HttpProtocol::http2);
  CHECK(std::get<pk::Grpc>(checks.at(2).action).service == "db");
  CHECK(static_cast<bool>(std::get<pk::Grpc>(checks.at(2).action).tls));
  const auto plain = only_container("grpc: {port: 2, mode: Plaintext}");
  CHECK_FALSE(static_cast<bool>(std::get<pk::Grpc>(plain.checks.at(0).action).tls));
}

TEST_CASE("an invalid probe is refused with its field and cause") {
  const auto [probe, message] = GENERATE(table<std::string, std::string>({
      {"", ": must specify a handler type"},
      {"sleep: {seconds: 1}", ": must specify a handler type"},
      {"exec: {command: [a]}, grpc: {port: 1}", ".grpc: may not specify more than 1 handler type"},
      {"exec: {}", ".exec.command: is required"},
      {"exec: {command: []}", ".exec.command: is required"},
      {"exec: {command: ls}", ".exec.command: must be a list, not \"ls\""},
      {"exec: [ls]", ".exec: must be a map, not a list"},
      {"httpGet: {}", ".httpGet.port: is required"},
      {"httpGet: {port: 65536}", ".httpGet.port: invalid value 65536: must be between 1 and"},
      {"httpGet: {port: '80'}", ".httpGet.port: invalid value \"80\": must contain at least one"},
      {"httpGet: {port: Web}", ".httpGet.port: invalid value \"Web\": must contain only"},
      {"tcpSocket: {port: a--b}", ".tcpSocket.port: invalid value \"a--b\": must not contain"},
      {"tcpSocket: {port: a-}", ".tcpSocket.port: invalid value \"a-\": must not begin or end"},
      {"tcpSocket: {port: abcdefghijklmnop}", "must be no more than 15 characters"},
      {"tcpSocket: {port: $(PORT)}", "$(VAR) is never expanded in a port"},
      {"grpc: {port: web}", ".grpc.port: must be a whole number"},
      {"grpc: {port: 1, mode: tls}", ".grpc.mode: invalid value \"tls\": must be one of"},
      {"httpGet: {port: 1, scheme: http}", ".httpGet.scheme: invalid value \"http\""},
      {"httpGet: {port: 1, protocol: HTTP3}", ".httpGet.protocol: invalid value \"HTTP3\""},
      {"httpGet: {port: 1, protocol: HTTP2, scheme: HTTPS}", "needs scheme HTTP"},
      {"httpGet: {port: 1, protocol: HTTP2, host: h}", "needs host to be empty"},
      {"httpGet: {port: 1, httpHeaders: [{name: A_B}]}", ".httpGet.httpHeaders[0].name: invalid"},
      {"httpGet: {port: 1, httpHeaders: [{value: a}]}", "httpHeaders[0].name: is required"},
      {"grpc: {port: 1}, failureThreshold: -1", ".failureThreshold: invalid value -1"},
      {"grpc: {port: 1}, timeoutSeconds: '2'", "not \"2\"; remove the quotes"},
      {"grpc: {port: 1}, timeoutSeconds: 1.5", ".timeoutSeconds: must be a whole number, not 1.5"},
      {"grpc: {port: 1}, timeoutSeconds: 2147483648", "must fit in 32 bits"},
      {"grpc: {port: 1}, successThreshold: 2", ".successThreshold: invalid value 2: must be 1"},
      {"grpc: {port: 1}, terminationGracePeriodSeconds: 0", "must be greater than 0"},
  }));
  const auto manifest = mf::load(pod("livenessProbe: {" + probe + "}"));
  CHECK_FALSE(manifest);
  CHECK(manifest.containers.empty());
  CHECK(manifest.errors.size() == 1);
  CHECK_THAT(lines(manifest.errors), StartsWith("manifest:1: spec.containers[0].livenessProbe") &&
                                         ContainsSubstring(message));
}

TEST_CASE("invalid hooks, ports and variables are refused with their field and cause") {
  const auto [fields, message] = GENERATE(table<std::string, std::string>({
      {"readinessProbe: {grpc: {port: 1}, terminationGracePeriodSeconds: 1}", "must not be set"},
      {"lifecycle: {preStop: {grpc: {port: 1}}}", "lifecycle.preStop: must specify a handler"},
      {"lifecycle: {preStop: {sleep: {seconds: 31}}}", "terminationGracePeriodSeconds (30)"},
      {"lifecycle: {postStart: {sleep: {seconds: -1}}}", "postStart.sleep.seconds: invalid"},
      {"lifecycle: {stopSignal: TERM}", "lifecycle.stopSignal: invalid value \"TERM\""},
      {"ports: [{name: a}]", "ports[0].containerPort: is required"},
      {"ports: [{containerPort: 1, hostPort: 70000}]", "ports[0].hostPort: invalid"},
      {"ports: [{containerPort: 1, protocol: tcp}]", "ports[0].protocol: invalid"},
      {"ports: [{containerPort: 1, name: A}]", "ports[0].name: invalid"},
      {"ports: [{containerPort: 1, name: a}, {containerPort: 2, name: a}]", "ports[1].name: dup"},
      {"env: {A: b}", "env: must be a list, not a map"},
      {"env: [{value: b}]", "env[0].name: is required"},
      {"env: [{name: A=b}]", "env[0].name: must consist only of printable ASCII"},
      {"env: [{name: A, value: 1}]", "env[0].value: must be a string"},
      {"env: [{name: A, valueFrom: {}}]", "env[0].valueFrom: must specify exactly one of"},
      {"env: [{name: A, value: b, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
       "env[0].valueFrom: may not be specified"},
      {"env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.x}}}]", "fieldPath: invalid"},
      {"env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]", "secretKeyRef.key: is required"},
      {"env: [{name: A, valueFrom: {resourceFieldRef: {resource: cpu}}}]", "resource: invalid"},
      {"env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 2}}}]",
       "divisor: invalid value 2: must be 1m or 1"},
      {"envFrom: [{configMapRef: {name: a}, secretRef: {name: b}}]", "envFrom[0]: must specify"},
      {"envFrom: [{secretRef: {name: a, optional: 'true'}}]", "optional: must be true or false"},
  }));
  CHECK_THAT(errors_of(pod(fields)), ContainsSubstring(message));
}

TEST_CASE("errors do not quote what may be a password") {
  const std::string text = GENERATE(values<std::string>({
      "kind: Secret\nstringData:\n  password: *4711\n",
      pod("env: [{name: PIN, value: 4711}]"),
      pod("env: [PIN=4711]"),
      pod("env: PIN=4711"),
      "httpGet: {port: 1, httpHeaders: [{name: X-Key, value: 4711}]}",
      "httpGet: {port: 1, httpHeaders: ['X-Key: 4711']}",
      "httpGet: {port: 1, httpHeaders: 'X-Key: 4711'}",
  }));
  CAPTURE(text);
  CHECK_THAT(errors_of(text), StartsWith("manifest:") && !ContainsSubstring("4711"));
}

TEST_CASE("init and ephemeral containers take no probes or hooks") {
  CHECK_THAT(errors_of(pod("image: x", "initContainers: [{startupProbe: {grpc: {port: 1}}}]")),
             ContainsSubstring("initContainers[0].startupProbe: may not be set for init"));
  CHECK_THAT(errors_of(pod("image: x", "ephemeralContainers: [{lifecycle: {}}]")),
             ContainsSubstring("ephemeralContainers[0].lifecycle: may not be set for ephemeral"));
}

TEST_CASE("nothing else is validated") {
  const auto container = only_container(
      pod("image: 5, resources: 7, command: ls, startupProbe: {grpc: {port: 1}, extra: 1}"));
  CHECK(mf::to_probes(container));
  CHECK_THAT(mf::to_workload(container).error().message,
             ContainsSubstring("containers[0].command: must be a list"));
}

TEST_CASE("all errors come in one run, in line order and printable") {
  const std::string text = R"(name: app
startupProbe: {}
livenessProbe:
  httpGet:
    port: "a\e[31m\nb"
---
grpc: {}
)";
  const auto errors = mf::load(text, {.name = "pod.yaml"}).errors;
  REQUIRE(errors.size() == 3);
  CHECK(errors[0].line == 2);
  CHECK_THAT(to_string(errors[1]),
             StartsWith(R"(pod.yaml:5: livenessProbe.httpGet.port: invalid value "a\x1b[31m\nb")"));
  CHECK(errors[2].line == 7);
  CHECK(lines(mf::lint(text, {.name = "pod.yaml"}).errors) == lines(errors));
}
