// Advice on commands, requests and units; its names, and what it says of its place.
#include <string>

#include "samples.hpp"

using namespace samples;

namespace {

Strings advice_names_for(const std::string& text, const mf::Options& options = {}) {
  const auto findings = mf::lint(text, options);
  CHECK(lines(findings.errors) == "");
  Strings names;
  for (const auto& advice : findings.advice) names.push_back(advice.name);
  return names;
}

Strings named(const std::string& name) { return name.empty() ? Strings{} : Strings{name}; }

}  // namespace

TEST_CASE("lint advises on a command that does not run as it reads") {
  const auto [words, name] = GENERATE(table<std::string, std::string>({
      {"/bin/sh, /opt/alive.sh queue", "shell-arguments"},
      {"bash, -e, 'test -e /ok'", "shell-arguments"},
      {"timeout, '5', sh, 'cat /ok'", "shell-arguments"},
      {"sh, '-c cat /ok'", "shell-arguments"},
      {"sh, -c", "shell-arguments"},
      {"sh, -c, test, -e, /ok", "shell-arguments"},
      {"bash, -euo, pipefail, -c, 'a b', 'c d'", "shell-arguments"},
      {R"(sh, -c, '"test -e /ok"')", "shell-arguments"},
      {"CMD-SHELL, 'a || exit 1'", "compose-command"},
      {"sh, '-c ', ls", "shell-arguments"},
      {"sh, -c, ''", "shell-arguments"},
      {"sh, c, 'ls /a'", "shell-arguments"},
      {R"(sh, "\u2013c", ls)", "shell-arguments"},
      {"sh, cat, /ok", "shell-arguments"},
      {"sh, test, -e, /ok", "shell-arguments"},
      {"sh, /a.sh, '&&', sh, /b.sh", "shell-arguments"},
      {"bash, /a.sh, $PORT", "shell-arguments"},
      {R"(sh, -c, '"redis-cli ping"')", "shell-arguments"},
      {"dumb-init, sh, -c, test, -e, /ok", "shell-arguments"},
      {"cmd-shell, a", "compose-command"},
      {"''", "no-shell"},
      {"'/bin/sh -c', sh", "no-shell"},
      {"'/bin/redis-cli ping', a", "no-shell"},
      {"'/bin/cat /ok', a", "no-shell"},
      {"ls, '/a;', ls", "no-shell"},
      {"python3, '/check.py ready'", "joined-arguments"},
      {"mysqladmin, 'ping -h db'", "joined-arguments"},
      {"probe, '-addr=:1 -tls'", "joined-arguments"},
      {"timeout, '5', 'redis-cli ping'", "joined-arguments"},
      {"timeout, '5 check'", "joined-arguments"},
      {"cat, '/a /b'", "joined-arguments"},
      {R"(cat, "/ok\n")", "joined-arguments"},
      {"'curl,', -f", "joined-arguments"},
      {"sh, test", ""},
      {R"(sh, -c, '"/opt/my app/run"')", ""},
      {"'/opt/my app/run', '/opt/my app/ok'", ""},
      {"pgrep, -f, 'java -jar'", ""},
      {"check, --run, 'curl -f', '--exec=curl -f', '--opts=-a -b', 'a - b', 'select -1'", ""},
      {"env, 'OPTS=a -b', check", ""},
      {"grep, 'a -b', /log", ""},
      {"su, app, -c, 'a | b -c'", ""},
      {"CMD, curl", "compose-command"},
      {"NONE", "compose-command"},
      {"'sh -c', 'true'", "no-shell"},
      {"'redis-cli ping', x", "no-shell"},
      {"A=b, check", "no-shell"},
      {"exit, '0'", "no-shell"},
      {"cat, /run/*.pid", "no-shell"},
      {"cat, ~/ok", "no-shell"},
      {"kill, '$(cat /pid)'", "no-shell"},
      {R"(cli, '"ping"')", "no-shell"},
      {"redis-cli, '-p 6379', ping", "joined-arguments"},
      {"sh, -c, 'sleep 5; true'", "sleep-longer-than-timeout"},
      {"sh, /opt/alive.sh, queue", ""},
      {"sh, '/opt/my app/alive.sh'", ""},
      {"sh, -c, 'test -e \"$1\"', sh, /ok", ""},
      {"bash, -c, --, 'a b'", ""},
      {"bash, -o, pipefail, -c, 'a | b', bash", ""},
      {"pgrep, -x, sh", ""},
      {"mysql, '-e SELECT 1', '--init=a b'", ""},
      {"find, /a, -name, '*.pid', -exec, cat, '{}', ';'", ""},
  }));
  CAPTURE(words);
  CHECK(advice_names_for(pod("livenessProbe: {exec: {command: [" + words + "]}}")) == named(name));
}

TEST_CASE("lint advises on a request that does not go where it reads") {
  const auto [probe, name] = GENERATE(table<std::string, std::string>({
      {"httpGet: {port: 1, path: '/live '}", "malformed-path"},
      {R"(httpGet: {port: 1, path: "/live\n"})", "malformed-path"},
      {"httpGet: {port: 1, path: '/#/live'}", "malformed-path"},
      {R"(httpGet: {port: 1, path: '"/live"'})", "malformed-path"},
      {"httpGet: {port: 1, path: 'https://a/live'}", "url-as-path"},
      {"httpGet: {port: 1, path: ':80/live'}", "url-as-path"},
      {"httpGet: {port: 1, path: '/localhost:80/live'}", "url-as-path"},
      {"httpGet: {port: 1, path: '/:80'}", "url-as-path"},
      {R"(httpGet: {port: 1, path: '/live"'})", "malformed-path"},
      {"httpGet: {port: 1, path: '/live,'}", "malformed-path"},
      {"httpGet: {port: 1, path: '/100%'}", "malformed-path"},
      {R"(httpGet: {port: 1, path: '/a%20b/c:1?q="50%",'})", ""},
      {R"(httpGet: {port: 1, httpHeaders: [{name: A, value: "b\n"}]})", "malformed-header"},
      {"httpGet: {port: 1, httpHeaders: [{name: host, value: 'http://a'}]}", "malformed-header"},
      {"httpGet: {port: 1, httpHeaders: [{name: Host, value: 'a:1'}]}", ""},
      {"grpc: {port: 1}, timeoutSeconds: 0", "zero-means-default"},
      {"grpc: {port: 1}, failureThreshold: 0", "zero-means-default"},
      {"grpc: {port: 1}, initialDelaySeconds: 0", ""},
      {"httpGet: {port: 1, path: //live}", "url-as-path"},
      {"httpGet: {port: 1, path: '/${A}'}", "unexpanded-variable"},
      {"httpGet: {port: 1, host: 'http://a'}", "malformed-host"},
      {"tcpSocket: {port: 1, host: 'a:1'}", "malformed-host"},
      {"tcpSocket: {port: 1, host: localhost}", "loopback-host"},
      {"httpGet: {port: 1, host: 127.0.0.1}", "loopback-host"},
      {"httpGet: {port: 1, host: '::1'}", "loopback-host"},
      {"tcpSocket: {port: syslog}", "non-tcp-port"},
      {"grpc: {port: 514}", "non-tcp-port"},
      {"grpc: {port: 1}, initialDelaySeconds: 30000", "milliseconds"},
      {"grpc: {port: 1}, periodSeconds: 5000", "milliseconds"},
      {"grpc: {port: 1}, periodSeconds: 010", "octal-number"},
      {"httpGet: {port: 1, path: 'live?next=http://a'}", ""},
      {"httpGet: {port: 1, path: '/a:b', host: 'fd00::1'}", ""},
      {"tcpSocket: {port: dns}", ""},
      {"tcpSocket: {port: 53, host: localhost}", ""},
      {"grpc: {port: 1}, initialDelaySeconds: 1800, periodSeconds: 18000", ""},
  }));
  CAPTURE(probe);
  const std::string fields = R"(env: [{name: A}], ports: [
      {name: syslog, containerPort: 514, protocol: UDP},
      {name: dns, containerPort: 53, protocol: UDP}, {containerPort: 53, hostPort: 53}], )";
  CHECK(advice_names_for(pod(fields + "livenessProbe: {" + probe + "}")) == named(name));
}

TEST_CASE("the node's loopback is no mistake where the pod may share it") {
  const std::string probe = "livenessProbe: {tcpSocket: {port: 1, host: localhost}}";
  CHECK(advice_names_for(pod(probe, "hostNetwork: true")).empty());
  CHECK(advice_names_for(probe).empty());
}

TEST_CASE("advice is switched off by name, in the options or an annotation") {
  const auto job = [](const std::string& outer, const std::string& inner) {
    return "{apiVersion: batch/v1, kind: Job, metadata: {annotations: {probekit/ignore: '" + outer +
           "'}}, spec: {template: {metadata: {annotations: {probekit/ignore: '" + inner +
           "'}}, spec: {containers: [{args: [a?], startupProbe: {grpc: {port: 1}, timeoutSeconds: "
           "11}}]}}}}\n";
  };
  const std::string slow = "timeout-longer-than-period";
  CHECK(advice_names_for(job("", "")) == Strings{"kubectl-refuses", slow});
  CHECK(advice_names_for(job("", ""), {.ignored_advice = {slow}}) == Strings{"kubectl-refuses"});
  CHECK(advice_names_for(job("kubectl-refuses", slow)).empty());
  CHECK(advice_names_for(job("kubectl-refuses, " + slow, "") + "---\n" + job("", "")).size() == 2);
  CHECK(advice_names_for(job("kubectl-refuses,slow", slow)) == Strings{"unknown-advice"});
}

TEST_CASE("a finding names its workload and its template") {
  const auto findings = mf::lint(R"(---
# Source: shop/templates/pod.yaml
kind: Pod
metadata: {name: web, namespace: shop}
spec: {containers: [{args: [a?], livenessProbe: {}}]}
---
)" + pod("livenessProbe: {tcpSocket: {port: a}}"));
  REQUIRE(findings.advice.size() == 2);
  for (const mf::Diagnostic& finding : {findings.errors.at(0), findings.advice[0]}) {
    CHECK(finding.workload == "Pod/web");
    CHECK(finding.namespace_name == "shop");
    CHECK(finding.source == "shop/templates/pod.yaml");
  }
  CHECK(findings.advice[1].workload == "Pod/web");
  CHECK(findings.advice[1].namespace_name + findings.advice[1].source == "");
  const auto& [file, line, field, message] = findings.advice[0];
  CHECK(file + ":" + std::to_string(line) + " " + field == "manifest:5 spec.containers[0].args[0]");
  CHECK_THAT(message, StartsWith("kubectl refuses"));
}
