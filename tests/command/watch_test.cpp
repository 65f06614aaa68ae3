// `watch`.

#include <filesystem>

#include "driver.hpp"
#include "support/server.hpp"

using namespace driver;

namespace {

/// A probe that passes while `path` exists.
std::string file_probe(const std::string& path, int failure_threshold = 1) {
  return "{exec: {command: [test, -e, '" + path + "']}, periodSeconds: 1, timeoutSeconds: 30, " +
         "failureThreshold: " + std::to_string(failure_threshold) + "}";
}

}  // namespace

TEST_CASE("watch tells transitions, and serves them") {
  const support::TempDir dir;
  const std::string flag = dir.write("ready", "");
  const Agent agent{
      "watch",
      pod("startupProbe: " + file_probe("/") + ", readinessProbe: " + file_probe(flag, 2)),
      {"--listen", "127.0.0.1:0", "--fast-period", "20ms"}};
  const Json ready = agent.first("Ready");
  CHECK(ready.at("container") == "app");
  CHECK(ready.at("workload") == "Pod/web");
  CHECK(ready.at("message") == "Container app is ready");
  CHECK(ready.at("time").get<std::string>().size() == sizeof "2001-02-03T04:05:06.789Z" - 1);
  CHECK(agent.get("/readyz")["code"] == "200");
  CHECK_THAT(agent.get("/metrics")["output"], ContainsSubstring("prober_probe_total{"));

  std::filesystem::remove(flag);
  agent.await("NotReady");
  CHECK(agent.get("/readyz")["code"] == "500");
  CHECK(agent.get("/livez")["code"] == "200");
  dir.write("ready", "");
  agent.await("Ready", 2);

  agent.signal(SIGTERM);
  CHECK(agent.wait() == 0);
  CHECK(agent.events() == Words{"Started", "StartupSucceeded", "Ready", "Unhealthy", "Unhealthy",
                                "NotReady", "Ready"});
}

TEST_CASE("watch holds a failed liveness until the probe passes again") {
  const support::TempDir dir;
  const Agent agent{
      "watch", pod("livenessProbe: " + file_probe(dir / "alive")), {"--listen", ":0"}};
  CHECK(agent.first("Killing").at("probe") == "liveness");
  CHECK(agent.get("/livez")["code"] == "500");
  dir.write("alive", "");
  agent.await("Started", 2);
  CHECK(agent.get("/livez")["code"] == "200");
  std::filesystem::remove(dir / "alive");
  agent.await("Killing", 2);
}

TEST_CASE("watch does not repeat itself") {
  const support::Server sick{"HTTP/1.0 503 No\r\n\r\n"};
  const Agent agent{
      "watch",
      pod("readinessProbe: {periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1,"
          "httpGet: {port: " +
          std::to_string(sick.port()) + "}}"),
      {"--already-running"}};
  agent.wait_until([&] { return sick.connections() >= 3; });
  CHECK(agent.events() == Words{"Started", "Unhealthy"});
  CHECK(agent.first("Unhealthy").at("message") ==
        "Readiness probe failed: HTTP probe failed with statuscode: 503");
}

TEST_CASE("watch takes namesakes, and ends when its reader does") {
  const std::string one = pod("readinessProbe: " + file_probe("/"));
  const Agent agent{"watch", one + "---\n" + one, {"--listen", ":0"}};
  agent.await("Ready", 2);
  CHECK(agent.get("/readyz/Pod/web/app%232")["code"] == "200");

  const Outcome piped = outcome_of(in_shell(R"("$0" watch -f - | head -n 1)"),
                                   pod("readinessProbe: " + file_probe("/no/such/file", 100)));
  CHECK_THAT(piped.output, EndsWith("Z Pod/web/app Started: Watching container app\n"));
}

TEST_CASE("watch refuses a port that is taken") {
  const support::Server taken{""};
  const Agent agent{"watch",
                    pod("readinessProbe: " + file_probe("/")),
                    {"--listen", "127.0.0.1:" + std::to_string(taken.port())}};
  CHECK(agent.wait() == 2);
  CHECK_THAT(agent.errors(), ContainsSubstring("--listen: "));
}

TEST_CASE("watch draws a table on a terminal, with the worst on top if not all fit") {
  const support::TempDir dir;
  std::string manifest = "{kind: Pod, apiVersion: v1, metadata: {name: web}, spec: {containers: [";
  for (int i = 10; i < 40; ++i) {
    manifest += "{name: c" + std::to_string(i) +
                ", readinessProbe: {timeoutSeconds: 30, exec: {command: ['" +
                (i == 39 ? "false" : "true") + "']}}},";
  }
  const support::Process process{
      on_terminal("watch -f " + dir.write("pod.yaml", manifest + "]}}"), "NO_COLOR=1")};
  process.wait_until([&] {
    return process.output().find("1 not ready, 29 ready; 9 not shown") != std::string::npos;
  });
  CHECK_THAT(process.output(), ContainsSubstring("MESSAGE\r\n\x1b[2KPod/web/c39  not ready"));
}

TEST_CASE("watch keeps to its cap while it waits for restarts, and says that it is behind") {
  const support::TempDir dir;
  // It fails at once the first time. Later attempts hang, and leave a mark.
  const std::string script = "if mkdir " + (dir / "$0") + "; then exit 1; fi; echo >>" +
                             (dir / "marks") + "; exec sleep 60";
  std::string manifest;
  for (int i = 0; i < 6; ++i) {
    manifest += pod("livenessProbe: {periodSeconds: 1, timeoutSeconds: 60, failureThreshold: 1, "
                    "exec: {command: [sh, -c, '" +
                    script + "', c" + std::to_string(i) + "]}}") +
                "---\n";
  }
  const Agent agent{"watch", manifest, {"--max-in-flight", "2"}};
  agent.await("Killing", 2);
  const auto hanging = [&] { return support::read_file(dir / "marks").size(); };
  agent.wait_until([&] { return hanging() >= 2; });
  CHECK(agent.first("FallingBehind").at("backlog") > 0);
  CHECK(hanging() == 2);
}

TEST_CASE("watch and run say at once that a probe can never work") {
  const Agent agent{GENERATE("watch", "run"),
                    pod("command: [sleep, '60'], livenessProbe: {periodSeconds: 3600, tcpSocket: "
                        "{port: admin}}")};
  agent.await("Started");
  CHECK_THAT(agent.errors(),
             ContainsSubstring("app: the liveness probe can never work: port \"admin\" not found"));
}

TEST_CASE("watch --keep-alive makes its attempts on one connection") {
  support::Server server{[&](support::Connection& connection) {
    while (!connection.read_request().empty()) {
      server.record(std::to_string(connection.index()));
      connection.send("HTTP/1.1 204 No Content\r\n\r\n");
    }
  }};
  const std::string manifest =
      pod("readinessProbe: {httpGet: {port: " + std::to_string(server.port()) +
          "}, successThreshold: 3, timeoutSeconds: 30}");
  const Agent agent{"watch", manifest, {"--keep-alive", "--fast-period", "5ms"}};
  agent.await("Ready");
  CHECK(server.recorded(3) == Words{"0", "0", "0"});

  const Agent pointless{"watch", manifest, {"--max-connection-age", "1m"}};
  CHECK(pointless.wait() == 2);
}

TEST_CASE("watch --keep-alive keeps the connection of a URL") {
  support::Server server{[&](support::Connection& connection) {
    while (!connection.read(std::string_view{"*1\r\n$4\r\nPING\r\n"}.size()).empty()) {
      server.record(std::to_string(connection.index()));
      connection.send("+PONG\r\n");
    }
  }};
  const std::string url = "redis://127.0.0.1:" + std::to_string(server.port());
  const Agent agent{"watch",
                    pod("readinessProbe: {exec: {command: ['true']}}"),
                    {url, "--keep-alive", "--interval", "5ms", "-t", "30s"}};
  const Words connections = server.recorded(3);
  CHECK(std::ranges::count(connections, "0") == std::ssize(connections));
  CHECK(connections.size() >= 3);
}
