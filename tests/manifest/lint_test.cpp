// Advice is given where it is true, and nowhere else.
#include <string>

#include "samples.hpp"

using namespace samples;

namespace {

std::string advice_on(const std::string& text, const mf::Options& options = {}) {
  return lines(mf::lint(text, options).advice);
}

std::string probe_running(const std::string& words) {
  return R"(envFrom: [{configMapRef: {name: c}}],
      env: [{name: A, value: a}, {name: B, value: $(A)}, {name: low, value: a},
            {name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}],
      livenessProbe: {exec: {command: [)" +
         words + "]}}";
}

std::string pre_stop_running(const std::string& words) {
  return "env: [{name: A}], lifecycle: {preStop: {exec: {command: [" + words + "]}}}";
}

const std::string lint_config = "--- {kind: ConfigMap, metadata: {name: c}, data: {FROM: x}}";

}  // namespace

TEST_CASE("lint advises on what goes wrong") {
  const auto [fields, message] = GENERATE(table<std::string, std::string>({
      {"livenessprobe: {}",
       "livenessprobe: \"livenessprobe\" is not a field of a container; did "
       "you mean \"livenessProbe\"?"},
      {"readynessProbe: {}", "did you mean \"readinessProbe\"?"},
      {"periodSeconds: 1", "it belongs in a probe"},
      {"preStop: {}", "it belongs in lifecycle"},
      {"startupProbe: {grpc: {port: 1}, timeout: 1}", "did you mean \"timeoutSeconds\"?"},
      {"startupProbe: {grpc: {port: 1}, failureTreshold: 1}", "mean \"failureThreshold\"?"},
      {"startupProbe: {grpc: {port: 1}, path: /}", "it belongs in httpGet"},
      {"startupProbe: {grpc: {port: 1}, livenessProbe: {}}", "it belongs in a container"},
      {"startupProbe: {grpc: {port: 1}, colour: red}", "\"colour\" is not a field of a probe\n"},
      {"startupProbe: {grpc: {port: 1, periodSecond: 1}}", "\"periodSeconds\", in a probe?"},
      {"startupProbe: {httpGet: {port: 1, headers: []}}", "did you mean \"httpHeaders\"?"},
      {"startupProbe: {grpc: {port: 1, port: 2}}", "grpc.port: is given twice"},
      {"lifecycle: {prestop: {}}", "did you mean \"preStop\"?"},
      {"resources: {livenessProbe: {grpc: {port: 1}}}", "resources.livenessProbe: never runs here"},
      {"ports: [{name: http, containerPort: 1}, {name: admin, containerPort: 2}], "
       "startupProbe: {httpGet: {port: htp}}",
       "no port named \"htp\", so this probe never gets a verdict; did you mean \"http\"?"},
      {"env: [{name: A}], startupProbe: {httpGet: {port: 1, path: /$(A)$(A)}}",
       "httpGet.path: $(A) stays as written"},
      {"env: [{name: A, value: $(B)}, {name: B}]", "env[0].value: $(B) stays as written"},
      {probe_running("echo, $(NS)"), "command[1]: $(NS) expands to nothing"},
      {probe_running("echo, $(FROM)"), "not envFrom"},
      {probe_running("echo, $(B)"), "still holds $(A)"},
      {probe_running("echo, -p$PASSWORD"), "$PASSWORD reaches the program as written"},
      {probe_running("echo, $low"), "$low reaches"},
      {probe_running("echo, '${x}'"), "$x reaches"},
      {probe_running("ps, '|', wc"), "command[1]: no shell runs this command, so \"|\" reaches"},
      {probe_running("curl, 'a | wc'"), "the pipe"},
      {probe_running("'cat /tmp/ok'"), "spaces and all, is taken as the program's name"},
      {probe_running("'/bin/sh -c', 'true'"), "command[0]: no shell runs this command"},
      {"env: [{name: A, value: $(B)$(B)}, {name: B}]", "$(B) stays as written"},
      {pre_stop_running("echo, $(A)"), "the kubelet expands nothing in a hook"},
      {pre_stop_running("/bin/sleep, '31'"), "the sleep outlasts the grace period (30s)"},
      {pre_stop_running("sleep, 30s"), "the sleep uses up the grace period"},
      {pre_stop_running("sh, -ec, 'sleep 10 && drain 2>&1; sleep 0.5m'"), "outlasts"},
      {"lifecycle: {preStop: {tcpSocket: {port: 1}}}", "always fails"},
      {"startupProbe: {grpc: {port: 1}, timeoutSeconds: 11}",
       "timeoutSeconds: the timeout (11s) is longer than the period (10s)"},
  }));
  const auto findings = mf::lint(pod(fields) + lint_config);
  CHECK(lines(findings.errors) == "");
  CHECK_THAT(lines(findings.advice), ContainsSubstring(message));
  CHECK(findings.advice.size() == 1);
}

TEST_CASE("lint is silent on what works") {
  const std::string fields = GENERATE(values<std::string>({
      "image: x, ports: [], command: [a], stdin: true, resizePolicy: [], env: [], tty: true",
      "startupProbe: {<<: {grpc: {port: 1}, periodSeconds: 1}, periodSeconds: 5}",
      "startupProbe: {grpc: {port: 1}, periodSeconds: 5, timeoutSeconds: 5}",
      "startupProbe: {httpGet: {port: 1, path: /$(UNDEFINED)}}",
      "env: [{name: PATH, value: '$(PATH):/x'}]",
      "env: [{name: K, valueFrom: {secretKeyRef: {name: gone, key: k}}}]",
      probe_running("echo, $(A), $$(NS), $(date), 'a$', '$1'"),
      probe_running("/bin/bash, -c, 'echo $A | wc'"),
      probe_running("timeout, '5', sh, -c, 'echo $A | wc'"),
      probe_running("'/opt/my app/check', now"),
      probe_running("awk, '{print $NF}'"),
      probe_running("jq, '.a | .b'"),
      pre_stop_running("sleep, '29'"),
      pre_stop_running("sh, -c, 'sleep 99 & drain'"),
      pre_stop_running("sh, -c, 'if busy; then true; sleep 99; fi'"),
      pre_stop_running("sh, -c, 'echo \"a; sleep 99; b\"'"),
      "lifecycle: {postStart: {exec: {command: [sleep, '99']}}}",
  }));
  const auto findings = mf::lint(pod(fields) + lint_config);
  CHECK(lines(findings.errors) + lines(findings.advice) == "");
}

TEST_CASE("lint finds a probe that was indented out of its container") {
  CHECK(advice_on(pod("image: x", "\nlivenessProbe: {grpc: {port: 1}}")) ==
        "manifest:2: spec.livenessProbe: never runs here; it belongs directly in a container\n");
}

TEST_CASE("lint advises beside errors") {
  const auto findings = mf::lint(pod("livenessProbe: {httpget: {port: 1}}"));
  CHECK_THAT(lines(findings.errors), ContainsSubstring("must specify a handler type"));
  CHECK_THAT(lines(findings.advice), ContainsSubstring("did you mean \"httpGet\"?"));
}

TEST_CASE("lint does not warn of unexpanded variables when all are expanded") {
  CHECK(advice_on(pod(pre_stop_running("echo, $(A)")),
                  {.expansion_scope = mf::ExpansionScope::all}) == "");
}
