// `run`.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>

#include "driver.hpp"
#include "support/ports.hpp"
#include "support/real_servers.hpp"
#include "support/resources.hpp"

using namespace driver;

namespace {

std::string nginx_configuration(std::uint16_t port) {
  std::string text =
      "daemon off; pid nginx.pid; error_log stderr; events {} http { access_log off;";
  for (const std::string kind : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"}) {
    text.append(kind).append("_temp_path ").append(kind).append(";");
  }
  return text + "server { listen 127.0.0.1:" + std::to_string(port) + "; return 200 ok; } }";
}

pid_t only_child_of(pid_t parent) {
  const std::string id = std::to_string(parent);
  return std::stoi(support::read_file("/proc/" + id + "/task/" + id + "/children"));
}

}  // namespace

TEST_CASE("run brings back an nginx whose process group was stopped") {
  const support::TempDir dir;
  const support::RefusingPort port;
  dir.write("nginx.conf", nginx_configuration(port.port()));
  const Agent agent{
      "run",
      pod("ports: [{name: http, containerPort: 80}], workingDir: '" + dir.path() +
              "',"
              "startupProbe: {httpGet: {port: http}, periodSeconds: 1, failureThreshold: 60},"
              "livenessProbe: {httpGet: {port: http}, periodSeconds: 1, failureThreshold: 2},"
              "lifecycle: {preStop: {exec: {command: [sh, -c, 'echo ran >> pre-stop']}}}",
          "terminationGracePeriodSeconds: 3"),
      {"--port", "http=" + std::to_string(port.port()), "--fast-period", "20ms", "--",
       support::program_path("nginx"), "-p", dir.path(), "-c", "nginx.conf"}};
  agent.await("Ready");
  const pid_t hung = await_pid(agent, dir / "nginx.pid");
  const pid_t worker = only_child_of(hung);
  REQUIRE(::kill(-hung, SIGSTOP) == 0);

  const Json killing = agent.first("Killing");
  CHECK(killing.at("message") == "Container app failed liveness probe, will be restarted");
  CHECK(agent.first("Exited").at("exit_code") == 128 + SIGKILL);
  const auto seconds_of = [](const Json& event) {
    return std::stod(event.at("time").get<std::string>().substr(sizeof "2001-02-03T04:05"));
  };
  CHECK(std::fmod(60 + seconds_of(agent.first("Exited")) - seconds_of(killing), 60) > 2.5);
  CHECK(support::read_file(dir / "pre-stop") == "ran\n");
  CHECK_THAT(agent.output(), ContainsSubstring("Liveness probe failed"));

  agent.await("Ready", 2);
  CHECK_FALSE(support::is_running(hung));
  CHECK_FALSE(support::is_running(worker));
  CHECK(check({url("http", port.port()), "--expect-body", "ok"}).status == 0);

  agent.signal(SIGTERM);
  CHECK(agent.wait() == 0);
  CHECK(support::read_file(dir / "pre-stop") == "ran\nran\n");
  CHECK(check({url("tcp", port.port())})["reason"] == "refused");
}

TEST_CASE("run takes the container's command, and keeps its output out of JSON") {
  const std::string manifest = pod(
      "command: [sh, -c], args: ['echo $(A) $A; pwd'], env: [{name: A, value: b}], workingDir: /",
      "restartPolicy: Never");
  const Outcome json = probekit({"run", "-f", "-", "-o", "json"}, manifest);
  CHECK(json.status == 0);
  CHECK(json.errors == "b b\n/\n");
  CHECK(column(json.output, "event").at(0) == "Started");
  CHECK_THAT(probekit({"run", "-f", "-"}, manifest).output, ContainsSubstring("b b\n"));

  CHECK(
      probekit({"run", "-f", "-", "-o", "json", "--", "echo", "$(A)", "$$(A)"}, manifest).errors ==
      "b $(A)\n");
  CHECK(probekit({"run", "-f", "-", "--", "sh", "-c", "exit 2"}, manifest).status == 1);
  CHECK(probekit({"run", "-f", "-", "--", "/no/such/program"}, manifest).status == 1);
}

TEST_CASE("run needs one container and a command") {
  const Outcome bare = probekit({"run", "-f", "-"}, pod("image: web"));
  CHECK(bare.status == 2);
  CHECK_THAT(bare.errors, ContainsSubstring("give one after --"));

  const std::string two = pod("image: web}, {name: proxy", "restartPolicy: Never");
  CHECK_THAT(probekit({"run", "-f", "-", "--", "true"}, two).errors,
             ContainsSubstring("(app, proxy)"));
  CHECK(probekit({"run", "-f", "-", "-c", "proxy", "--", "true"}, two).status == 0);
}

TEST_CASE("run backs off, and can be stopped meanwhile") {
  const Agent agent{
      "run",
      pod("command: ['false']", "restartPolicy: Never"),
      {"--restart", "OnFailure", "--back-off", "1h", "--max-back-off", "30m", "--listen", ":0"}};
  CHECK(agent.first("BackOff").at("delay_ms") == 30 * 60 * 1000);
  CHECK(agent.get("/readyz")["code"] == "500");
  agent.signal(SIGINT);
  CHECK(agent.wait() == 0);
}

TEST_CASE("a second interrupt cuts the grace period short") {
  const support::TempDir dir;
  const std::string script =
      dir.script("stubborn", "trap '' TERM; echo $$ > " + dir / "pid" + "; exec sleep 100");
  const Agent agent{"run", pod("image: web"), {"--grace", "1h", "--", script}};
  const pid_t workload = await_pid(agent, dir / "pid");
  agent.signal(SIGINT);
  agent.await("Killing");
  CHECK(support::is_running(workload));
  agent.signal(SIGINT);
  CHECK(agent.wait() == 0);
  CHECK(agent.first("Exited").at("exit_code") == 128 + SIGKILL);
  CHECK(is_gone(workload));
}

TEST_CASE("a reader that stops reading holds up neither probes nor signals") {
  const std::string subcommand = GENERATE("run", "watch");
  const support::TempDir dir;
  const std::string path = dir / "pipe";
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  const support::Descriptor pipe{::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)};
  std::array<char, 4096> buffer{};
  while (::write(pipe.get(), buffer.data(), buffer.size()) > 0) {
  }
  const support::Process process{
      in_shell(R"(exec "$0" )" + subcommand + " -f - -o json >" + path),
      pod("command: [sleep, '100'], livenessProbe: {periodSeconds: 1, timeoutSeconds: 30, "
          "exec: {command: [touch, '" +
          dir / "probed" + "']}}")};
  CHECK(support::eventually([&] { return std::filesystem::exists(dir / "probed"); }));
  SECTION("it never comes back") {}
  SECTION("it comes back, and has missed nothing") {
    std::string text;
    CHECK(support::eventually([&] {
      const ssize_t size = ::read(pipe.get(), buffer.data(), buffer.size());
      if (size > 0 && buffer[0] != 0) text.append(buffer.data(), static_cast<std::size_t>(size));
      return column(text, "event") == Words{"Started", "Ready"};
    }));
  }
  process.signal(SIGTERM);
  CHECK(process.wait() == 0);
}

TEST_CASE("as process 1, run reaps orphans and passes signals on") {
  const support::TempDir dir;
  // A zombie still answers to signal 0, so the loop ends only once the orphan has been reaped.
  const std::string script = dir.script("parent",
                                        "orphan=$(sh -c 'sleep 0.1 >/dev/null & echo $!')\n"
                                        "while kill -0 $orphan 2>/dev/null; do sleep 0.02; done\n"
                                        "echo reaped; exec sleep 100");
  Words unshare{"unshare", "--pid", "--fork", "--kill-child"};
  if (::geteuid() != 0) unshare = unshare + Words{"--user", "--map-root-user"};
  const Words run = unshare + Words{PROBEKIT_COMMAND, "run", "-f", "-", "-o", "json", "--"};

  const support::Process process{run + Words{script}, pod("image: web")};
  process.wait_until([&] { return process.errors() == "reaped\n"; });
  ::kill(only_child_of(process.pid()), SIGTERM);
  CHECK(process.wait() == 0);
  CHECK_THAT(process.output(), ContainsSubstring(R"("exit_code":143)"));

  CHECK(outcome_of(run + Words{"false"}, pod("image: web", "restartPolicy: Never")).status == 1);
}
