// `list`, `lint` and `check -f`.

#include "driver.hpp"
#include "support/server.hpp"

using namespace driver;

namespace {

const std::string two_workloads = R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      containers:
      - name: app
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {port: http, path: /ready}, periodSeconds: 5}
        lifecycle: {preStop: {exec: {command: [echo, bye]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers:
  - name: main
    livenessProbe: {exec: {command: ["true"]}}
    readinessProbe: {exec: {command: ["false"]}}
    lifecycle: {postStart: {exec: {command: [/no/such/program]}}}
)";

Outcome list(const Words& flags) {
  return probekit(Words{"list", "-f", "-", "-o", "json"} + flags, two_workloads);
}

}  // namespace

TEST_CASE("list shows probes and hooks with their defaults") {
  const auto entries = json_lines(list({}).output);
  REQUIRE(entries.size() == 5);
  CHECK(entries[0] == Json::parse(R"({"workload": "Deployment/shop", "container": "app",
      "slot": "readiness", "action": "httpGet", "port": 8080, "initialDelaySeconds": 0,
      "periodSeconds": 5, "timeoutSeconds": 1, "successThreshold": 1, "failureThreshold": 3})"));
  CHECK(entries[1] == Json::parse(R"({"workload": "Deployment/shop", "container": "app",
      "slot": "preStop", "action": "exec", "port": null})"));
  CHECK(probekit({"list", "-f", "-", "-w", "shop"}, two_workloads).output ==
        "WORKLOAD         CONTAINER  SLOT       ACTION   PORT  DELAY  PERIOD  TIMEOUT  PASS  FAIL\n"
        "Deployment/shop  app        readiness  httpGet  8080  0s     5s      1s       1     3\n"
        "Deployment/shop  app        preStop    exec     -\n");
  CHECK(probekit({"list", "-f", "-"}, pod("image: web")).status == 0);
}

TEST_CASE("selectors narrow, and selecting nothing exits with 2") {
  CHECK(column(list({"-w", "deployment/shop"}).output, "slot") == Words{"readiness", "preStop"});
  CHECK(column(list({"--probe", "readiness"}).output, "container") == Words{"app", "main"});
  CHECK(column(list({"-c", "main", "--hook", "postStart"}).output, "slot") == Words{"postStart"});
  for (const Words& flags : {Words{"-w", "Pod/shop"}, Words{"-w", "shop", "-c", "main"},
                             Words{"--probe", "startup"}, Words{"--port", "81=82"}}) {
    CAPTURE(flags);
    CHECK(list(flags).status == 2);
  }
  CHECK_THAT(list({"-c", "ap"}).errors, ContainsSubstring("found: app, main"));
  CHECK(check({"-f", "-"}, pod("image: web")).status == 2);
}

TEST_CASE("check runs every selected probe, and a hook only when it is named") {
  const Outcome probes = check({"-f", "-", "-w", "db"}, two_workloads);
  CHECK(column(probes.output, "slot") == Words{"liveness", "readiness"});
  CHECK(column(probes.output, "result") == Words{"success", "failure"});
  CHECK(probes.status == 1);

  const Outcome hooks = check({"-f", "-", "--hook", "preStop,postStart"}, two_workloads);
  CHECK(column(hooks.output, "slot") == Words{"preStop", "postStart"});
  CHECK(column(hooks.output, "result") == Words{"success", "failure"});

  CHECK(check({"-f", "-", "--probe", "startup"}, "exec: {command: ['true']}")["slot"] == "startup");
}

TEST_CASE("--address and --port say where a container is") {
  const support::Server server{"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
                               {.address = "127.0.0.2"}};
  const std::string from = GENERATE("http=", "8080=");
  CHECK(check({"-f", "-", "-w", "shop", "--address", "127.0.0.2", "--port",
               from + std::to_string(server.port())},
              two_workloads)
            .status == 0);
  CHECK_THAT(server.recorded(1).at(0), StartsWith("GET /ready "));
}

TEST_CASE("--expand all expands what the kubelet leaves, and --env stands in for a Secret") {
  const std::string manifest =
      pod("env: [{name: KEY, valueFrom: {secretKeyRef: {name: keys, key: main}}}],"
          "lifecycle: {postStart: {exec: {command: [echo, '$(KEY)']}}}");
  const Words hook{"-f", "-", "--hook", "postStart", "-v"};
  const Outcome unresolved = check(hook, manifest);
  CHECK(unresolved.status == 2);
  CHECK_THAT(unresolved.errors, ContainsSubstring("keys") && ContainsSubstring("--env"));
  CHECK(check(hook + Words{"-e", "KEY=k"}, manifest)["output"] == "$(KEY)\n");
  CHECK(check(hook + Words{"-e", "KEY=k", "--expand", "all"}, manifest)["output"] == "k\n");
}

TEST_CASE("--max-size sets the limit on a manifest") {
  const std::string subcommand = GENERATE("list", "lint");
  const std::string manifest = two_workloads + '#' + std::string(1024, 'x');
  const Outcome refused = probekit({subcommand, "-f", "-", "--max-size", "1Ki"}, manifest);
  CHECK(refused.status == 2);
  CHECK_THAT(refused.output + refused.errors, ContainsSubstring("too large"));
  for (const std::string size : {"2048", "2Ki", "1Gi"}) {
    CHECK(probekit({subcommand, "-f", "-", "--max-size", size}, manifest).status == 0);
  }
}

TEST_CASE("lint exits with 2 on errors, and with 1 on advice only if strict") {
  const Words lint{"lint", "-f", "-", "-o", "json"};
  const Words strict = lint + Words{"--strict"};
  CHECK(probekit(strict, pod("livenessProbe: {tcpSocket: {port: 80}}")).status == 0);

  const std::string doubtful = pod("livenessProbe: {tcpSocket: {port: web}}");
  CHECK(probekit(lint, doubtful).status == 0);
  const Outcome advised = probekit(strict, doubtful);
  CHECK(advised.status == 1);
  CHECK(advised["severity"] == "advice");
  CHECK(advised["line"] == "1");
  CHECK(advised["field"] == "spec.containers[0].livenessProbe.tcpSocket.port");

  const std::string wrong = pod("livenessProbe: {tcpSocket: {port: 0}},\n readinessProbe: {}");
  const Outcome rejected = probekit(lint, wrong);
  CHECK(rejected.status == 2);
  CHECK(column(rejected.output, "severity") == Words{"error", "error"});
  CHECK_THAT(probekit({"lint", "-f", "-"}, wrong).output, StartsWith("<stdin>:1: error: spec."));
  CHECK_THAT(check({"-f", "-"}, wrong).errors, ContainsSubstring("<stdin>:2: spec."));
}
