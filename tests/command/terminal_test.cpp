// What `watch` and `wait` look like in a real terminal.

#include "terminal.hpp"

#include <filesystem>

#include "support/ports.hpp"
#include "support/server.hpp"

using namespace driver;

namespace {

std::string long_named_pod(const std::string& name, const std::string& action) {
  return "{apiVersion: v1, kind: Pod, metadata: {name: '" + name +
         "'}, spec: {containers: [{name: app, readinessProbe: {periodSeconds: 1, timeoutSeconds: "
         "30, failureThreshold: 1, " +
         action + "}}]}}\n---\n";
}

std::string http_action(std::uint16_t port) {
  return "httpGet: {port: " + std::to_string(port) + "}";
}

/// With `Pod/` and `/app` it has 50 characters.
constexpr const char* long_name = "checkout-frontend-canary-europe-west1-blue";

}  // namespace

TEST_CASE("watch shortens a name before it gives up anything else") {
  const support::Server sick{"HTTP/1.0 503 No\r\n\r\n"};
  const auto [columns, expected] = GENERATE(table<int, std::string>({
      {40,
       "TARGET        STATE      MESSAGE\n"
       "Pod...ue/app  not ready  HTTP...ode: 503\n"},
      {80,
       "TARGET              STATE      READINESS  MESSAGE\n"
       "Pod/c...1-blue/app  not ready  fail       HTTP probe failed with statuscode: 503\n"},
      {200, "Pod/" + std::string{long_name} + "/app  not ready  -        -         fail       "},
  }));
  const Terminal terminal{columns, 10};
  terminal.dir().write("a.yaml", long_named_pod(long_name, http_action(sick.port())));
  terminal.type({"probekit watch -f a.yaml", "Enter"});
  CHECK_THAT(terminal.await("503"), ContainsSubstring(expected));
}

TEST_CASE("shortened names stay different, and wide characters stay in their column") {
  const Terminal terminal{40, 10};
  std::string manifest;
  for (const char* name : {"a-with-the-same-long-ending", "b-with-the-same-long-ending",
                           "注文サービス注文サービス注文"}) {
    manifest += long_named_pod(name, "exec: {command: ['true']}");
  }
  terminal.dir().write("a.yaml", manifest);
  terminal.type({"probekit watch -f a.yaml", "Enter"});
  CHECK_THAT(terminal.await("3 ready"),
             ContainsSubstring("TARGET                  STATE  READINESS\n"
                               "Pod/a-...ng-ending/app  ready  ok\n"
                               "Pod/b-...ng-ending/app  ready  ok\n"
                               "Pod/注...ビス注文/app   ready  ok\n"));
}

TEST_CASE("Enter, a resize and Ctrl-Z leave no stale rows, and typing shows again afterwards") {
  const Terminal terminal{120, 20};
  const std::string flag = terminal.dir().write("flag", "");
  terminal.dir().write("a.yaml", long_named_pod(long_name, "exec: {command: [test, -e, flag]}"));
  terminal.type({"probekit watch -f a.yaml; stty -a | grep -o '.echo '", "Enter"});
  terminal.await("1 ready");

  terminal.type({"Enter", "Enter", "Enter"});
  std::filesystem::remove(flag);
  CHECK(occurrences(terminal.await("1 not ready"), "TARGET") == 1);

  terminal.resize(40, 20);
  terminal.dir().write("flag", "");
  CHECK(occurrences(terminal.await("1 ready"), "TARGET") == 1);

  terminal.type({"C-c"});
  terminal.await(" echo\n");
  terminal.type({"clear; probekit watch -f a.yaml -w Pod/" + std::string{long_name}, "Enter"});
  terminal.await("\n1 ready\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n");
  terminal.type({"C-z"});
  terminal.await("Stopped");
  std::filesystem::remove(flag);
  terminal.type({"fg", "Enter"});
  CHECK_THAT(terminal.await("1 not ready"), ContainsSubstring("$ fg\n"));
}

TEST_CASE("wait keeps the cause in sight, and leaves only its results behind") {
  const support::RefusingPort closed;
  const Terminal terminal{GENERATE(40, 80, 200), 20};
  terminal.dir().write("a.yaml", long_named_pod(long_name, http_action(closed.port())));
  terminal.type({"probekit wait -f a.yaml -t 5m -- sh -c 'stty -a | grep -o \".echo \"'", "Enter"});
  terminal.await("refused\n");
  terminal.type({"Enter", "Enter"});
  const support::Server late{"HTTP/1.0 200 OK\r\n\r\n", {.port = closed.port()}};
  CHECK_THAT(terminal.await("\n echo\n"), !ContainsSubstring("refused"));
}

TEST_CASE("wait --verbose tells each new cause in a pipe") {
  const support::Server slow{[](support::Connection& connection) {
    connection.read_request();
    const int code = connection.index() < 3 ? 503 : 500;
    connection.send("HTTP/1.0 " + std::to_string(code) + " No\r\n\r\n");
  }};
  const std::string address = url("http", slow.port());
  const support::Process process{
      {PROBEKIT_COMMAND, "wait", address, "-v", "-t", "none", "--attempt-timeout", "30s"}};
  process.wait_until([&] { return occurrences(process.errors(), "statuscode: 500") != 0; });
  CHECK_THAT(process.errors(),
             StartsWith("waiting " + address + ": HTTP probe failed with statuscode: 503 ("));
  CHECK(occurrences(process.errors(), "statuscode: 503") < 3);
  CHECK(process.output() == "");
}

TEST_CASE("Unhealthy events say how near the threshold is") {
  const std::string subcommand = GENERATE("watch", "run");
  const std::string manifest =
      pod("command: [sleep, '60'], readinessProbe: {periodSeconds: 1, timeoutSeconds: 30, exec: "
          "{command: [sh, -c, 'echo no; exit 1']}}");
  const Agent agent{subcommand, manifest};
  const support::Process text{{PROBEKIT_COMMAND, subcommand, "-f", "-"}, manifest};
  const Json first = agent.first("Unhealthy");
  CHECK(first.value("progress", "") == "1 of 3");
  CHECK(first.value("count", 0) == 1);
  CHECK(first.value("threshold", 0) == 3);
  text.wait_until([&] { return occurrences(text.output(), "Unhealthy") >= 2; });
  CHECK_THAT(text.output(), ContainsSubstring("no (2 of 3)\n"));
  text.signal(SIGQUIT);
  text.wait();
}
