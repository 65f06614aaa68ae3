// The whole story in about ten seconds: a Kubernetes manifest is loaded, and its pod is kept
// running as the kubelet would keep it. The exit status is 0 only if every scene was seen.

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/health_server.hpp>
#include <probekit/manifest_pod.hpp>
#include <probekit/workload_group.hpp>

#include <asio/signal_set.hpp>

#include "service.hpp"
#include "story.hpp"

namespace pk = probekit;
namespace fs = std::filesystem;
using namespace std::chrono_literals;

namespace {

constexpr std::string_view pod = R"yaml(apiVersion: v1
kind: Pod
metadata: {name: demo}
spec:
  terminationGracePeriodSeconds: 2
  initContainers:
    - name: migrate
      image: busybox
      command: [sh, -c, "echo migrating the database; sleep 0.3"]
    - name: logs
      image: busybox
      restartPolicy: Always  # which makes it a sidecar
      command: [sh, -c, "trap 'echo flushed; exit' TERM; echo shipping logs; sleep 600 & wait"]
  containers:
    - name: web
      image: probekit-demo
      command: ["$(DEMO)", serve, "$(PID_FILE)", "$(PORT)"]
      ports: [{name: http, containerPort: 8080}]
      startupProbe:   {httpGet: {path: /livez,  port: http}, periodSeconds: 1, failureThreshold: 30}
      readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 1, failureThreshold: 1}
      livenessProbe:  {httpGet: {path: /livez,  port: http}, periodSeconds: 1, failureThreshold: 2}
      lifecycle:
        preStop: {exec: {command: ["$(DEMO)", drain, "$(PID_FILE)"]}}
)yaml";

pk::Expected<std::uint16_t> free_port() {
  const auto server = pk::HealthServer::start({});
  if (!server) return server.error();
  return server->port();
}

pk::Expected<pk::GroupPlan> load_pod(const fs::path& program, const fs::path& pid_file) {
  const auto port = free_port();
  if (!port) return port.error();
  // The kubelet expands nothing in a hook's command; `ExpansionScope::all` does.
  auto manifest = pk::manifest::load(pod, {.expansion_scope = pk::manifest::ExpansionScope::all,
                                           .env = {
                                               {"DEMO", program},
                                               {"PID_FILE", pid_file},
                                               {"PORT", std::to_string(*port)},
                                           }});
  if (!manifest) return pk::Error{to_string(manifest.errors.front())};
  remap_ports(manifest.containers.back(), {{.from = "http", .to = *port}});
  return pk::manifest::to_group(manifest.containers);
}

/// Runs the pod, and steps in when the story calls for it.
class Director {
 public:
  pk::Expected<void> run(const fs::path& program, const fs::path& pid_file) {
    auto plan = load_pod(program, pid_file);
    if (!plan) return plan.error();
    if (auto started = group_.start(std::move(*plan)); !started) return started;

    asio::signal_set signals{io_, SIGINT, SIGTERM, SIGHUP};
    signals.add(SIGPIPE);
    signals.async_wait([this](asio::error_code, int) { group_.kill(); });
    pk::Timer patience{io_.get_executor()};
    patience.expires_after(60s);
    patience.async_wait([this](asio::error_code) { group_.kill(); });
    group_.async_wait([this](const pk::Exit&) { io_.stop(); });
    io_.run();

    if (story_.awaited() == demo::Scene::end) return {};
    return pk::Error{"this was not seen: " + std::string{demo::Story::caption(story_.awaited())}};
  }

 private:
  void on_event(const pk::Event& event) {
    const demo::Scene awaited = story_.awaited();
    story_.on_event(event);
    if (event.kind != pk::EventKind::ready || event.name != "web") return;
    if (awaited != demo::Scene::ready) {
      group_.stop();
    } else if (!group_.signal("web", demo::hang_signal)) {
      group_.kill();
    }
  }

  demo::Story story_;
  asio::io_context io_;
  pk::WorkloadGroup group_{
      io_.get_executor(),
      {.on_event = [this](const pk::Event& event) { on_event(event); },
       .on_line = [this](const pk::OutputLine& line) { story_.on_line(line); }}};
};

int play(const fs::path& program) {
  std::string directory = fs::temp_directory_path() / "probekit-demo-XXXXXX";
  if (::mkdtemp(directory.data()) == nullptr) {
    std::cerr << "probekit-demo: cannot make a directory like " << directory << '\n';
    return 1;
  }
  std::cout << "Supervising this pod as the kubelet would, with no cluster:\n\n" << pod << '\n';
  const pk::Expected<void> played = Director{}.run(program, fs::path{directory} / "pid");
  fs::remove_all(directory);
  if (!played) {
    std::cerr << "probekit-demo: " << played.error() << '\n';
    return 1;
  }
  std::cout << '\n' << demo::Story::caption(demo::Scene::end) << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.empty()) return play(argv[0]);
  // The manifest's own commands.
  if (args.size() == 3 && args[0] == "serve") {
    const auto port = std::strtoul(args[2].c_str(), nullptr, 10);
    return demo::serve(static_cast<std::uint16_t>(port), args[1]);
  }
  if (args.size() == 2 && args[0] == "drain") return demo::drain(args[1]) ? 0 : 1;
  std::cerr << "usage: probekit-demo\n";
  return 2;
}
