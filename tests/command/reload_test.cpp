// `watch` with URLs, and with --reload.

#include <filesystem>

#include "support/server.hpp"
#include "terminal.hpp"

using namespace driver;
namespace fs = std::filesystem;

namespace {

/// A Pod whose probe passes while `path` exists.
std::string pod_with(const std::string& name, const std::string& path = "/",
                     const std::string& probe = "readinessProbe") {
  return "{apiVersion: v1, kind: Pod, metadata: {name: " + name +
         "}, spec: {containers: [{name: app, " + probe +
         ": {periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1, exec: {command: [sh, -c, "
         "'test -e " +
         path + "']}}}]}}\n---\n";
}

std::ptrdiff_t count_of(const Agent& agent, const std::string& event) {
  const Words events = agent.events();
  return std::count(events.begin(), events.end(), event);
}

}  // namespace

TEST_CASE("watch takes URLs and command lines, with check's flags") {
  const support::Server server{[](support::Connection& connection) {
    connection.read_request();
    connection.send(connection.index() < 2 ? "HTTP/1.0 200 OK\r\n\r\nup"
                                           : "HTTP/1.0 200 OK\r\n\r\n");
  }};
  const std::string place = "127.0.0.1:" + std::to_string(server.port()) + "/a";
  const Agent agent{Words{"watch", "http://me:hunter2@" + place, "--expect-body", "up",
                          "--interval", "50ms", "-t", "30s", "--failure-threshold", "2", "--listen",
                          ":0"}};
  const Json lost = agent.first("NotReady");
  CHECK_THAT(lost.at("target").get<std::string>(), EndsWith(place));
  CHECK(agent.events() == Words{"Started", "Ready", "Unhealthy", "Unhealthy", "NotReady"});
  CHECK(agent.first("Unhealthy").at("progress") == "1 of 2");
  CHECK(agent.get("/readyz")["code"] == "500");
  CHECK_THAT(agent.output() + agent.get("/metrics")["output"],
             ContainsSubstring("prober_probe_total{") && !ContainsSubstring("hunter2"));

  const Agent mixed{"watch", pod_with("a"), {"--shell", "true", "--shell", "true", "-t", "30s"}};
  mixed.await("Ready", 3);
}

TEST_CASE("watch tells at once of a target that is down from the start") {
  const Agent agent{Words{"watch", "--shell", "exit 7", "--interval", "1h", "-t", "30s"}};
  CHECK_THAT(agent.first("Unhealthy").at("message").get<std::string>(), EndsWith("exited with 7"));
}

TEST_CASE("watch refuses flags that would do nothing") {
  const support::TempDir dir;
  const std::string file = dir.write("a.yaml", pod_with("a"));
  for (const auto& [arguments, cause] : std::vector<std::pair<Words, std::string>>{
           {{}, "at least one of"},
           {{"-f", file, "--interval", "1"}, "--interval does not apply"},
           {{"--shell", "true", "--keep-alive"}, "--keep-alive does not apply"},
           {{"--shell", "true", "--grpc-watch"}, "it is for -f FILE, grpc://"},
           {{"--shell", "true", "--reload"}, "--reload needs"},
           {{"-f", "-", "--reload"}, "standard input is not a regular file"},
           {{"-f", dir / "none.yaml", "--reload"}, "none.yaml"}}) {
    const Outcome outcome = probekit(Words{"watch"} + arguments);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring(cause));
  }
}

TEST_CASE("a reload follows a folder, and keeps the state of what stays") {
  const support::TempDir dir;
  dir.write("a.yaml", pod_with("a"));
  dir.write("b.yaml", pod_with("b", "/no/such/file"));
  const Agent agent{Words{"watch", "-f", dir.path(), "--reload", "--listen", ":0"}};
  agent.await("Ready");
  agent.await("Unhealthy");
  CHECK(agent.get("/readyz")["code"] == "500");

  fs::rename(dir.write("c.tmp", pod_with("c")), dir / "c.yaml");
  fs::remove(dir / "b.yaml");
  CHECK(agent.first("Removed").at("workload") == "Pod/b");
  agent.await("Ready", 2);
  CHECK(agent.get("/readyz")["code"] == "200");
  CHECK_THAT(agent.get("/metrics")["output"],
             ContainsSubstring("Pod/c/app") && !ContainsSubstring("Pod/b/app"));
  CHECK(count_of(agent, "Started") == 3);
  CHECK(count_of(agent, "NotReady") == 0);

  const auto reloads = static_cast<int>(count_of(agent, "Reloaded"));
  agent.signal(SIGHUP);
  agent.await("Reloaded", reloads + 1);
  agent.signal(SIGTERM);
  CHECK(agent.wait() == 0);
}

TEST_CASE("a bad file leaves the old probes running, and is told once") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"{apiVersion: v1, kind: Po", "a.yaml:"}, {"", "no longer holds any container"}}));
  const support::TempDir dir;
  const std::string flag = dir / "flag";
  dir.write("a.yaml", pod_with("a", flag));
  dir.write("b.yaml", pod_with("b"));
  const Agent agent{Words{"watch", "-f", dir.path(), "--reload"}};
  agent.await("Ready");
  dir.write("a.yaml", text);
  CHECK_THAT(agent.first("ReloadFailed").at("message").get<std::string>(),
             ContainsSubstring(cause));
  CHECK_THAT(agent.errors(), ContainsSubstring(cause));

  dir.write("a.yaml", text);
  dir.write("flag", "");
  agent.await("Ready", 2);
  dir.write("a.yaml", pod_with("a", flag));
  CHECK(agent.first("Reloaded").at("targets") == 2);
  CHECK(count_of(agent, "ReloadFailed") == 1);
  CHECK(count_of(agent, "Removed") == 0);
}

TEST_CASE("a reload sees a ConfigMap's swap, and variables files") {
  const support::TempDir dir;
  // As the kubelet writes it.
  const auto publish = [&](const std::string& version, const std::string& variables) {
    dir.write(version + "/a.yaml", pod_with("a", "$A$B"));
    dir.write(version + "/a.env", variables);
    fs::create_symlink(version, dir / "..data_tmp");
    fs::rename(dir / "..data_tmp", dir / "..data");
  };
  publish("..1", "A=/no\nB=/no");
  for (const std::string name : {"a.yaml", "a.env"})
    fs::create_symlink("..data/" + name, dir / name);
  const Agent agent{
      Words{"watch", "-f", dir.path(), "--env-file", dir / "a.env", "-e", "B=/", "--reload"}};
  agent.await("Unhealthy");
  publish("..2", "A=///\nB=/no");
  agent.await("Ready");
  publish("..3", "");
  CHECK_THAT(agent.first("ReloadFailed").at("message").get<std::string>(),
             ContainsSubstring("a.env has become empty"));
}

TEST_CASE("a reload that takes away a failed liveness probe ends the failure") {
  const support::TempDir dir;
  const std::string file = dir.write("a.yaml", pod_with("a", "/no/such/file", "livenessProbe"));
  const Agent agent{Words{"watch", "-f", file, "--reload", "--listen", ":0"}};
  agent.await("Killing");
  dir.write("a.yaml", pod_with("a"));
  agent.await("Reloaded");
  CHECK(agent.get("/livez")["code"] == "200");
  CHECK_THAT(agent.get("/metrics")["output"], !ContainsSubstring("Liveness"));
}

TEST_CASE("a bad file's error stays above the table") {
  const Terminal terminal{100, 20};
  terminal.dir().write("a.yaml", pod_with("a"));
  terminal.type({"probekit watch -f a.yaml --reload", "Enter"});
  terminal.await("1 ready");
  terminal.dir().write("a.yaml", "{");
  const std::string screen = terminal.await("reload failed; 1 ready");
  CHECK_THAT(screen, ContainsSubstring("--reload\nprobekit: a.yaml:"));
  CHECK(occurrences(screen, "TARGET") == 1);
}
