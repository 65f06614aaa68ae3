// A node agent that runs a pod from its manifest, and serves the pod's readiness on /readyz.

#include <unistd.h>

#include <asio/io_context.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <probekit/probekit.hpp>
#include <string>

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;

// A container fails if a step that should come before it has not left its file.
constexpr const char* pod_yaml = R"(
apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 120
  initContainers:
  - name: setup
    image: shop
    command: [touch, $(DIR)/config]
  - name: proxy
    image: shop
    restartPolicy: Always
    command: [sh, -c, 'cd "$DIR" && rm config && trap "exit 0" TERM && touch proxy && { sleep 600 & wait; }']
    startupProbe:
      exec: {command: [sh, -c, 'test -e "$DIR/proxy"']}
      periodSeconds: 1
      timeoutSeconds: 60
      failureThreshold: 600
  containers:
  - name: app
    image: shop
    command: [sh, -c, 'cd "$DIR" && test -e proxy && trap "exec rm drained" TERM && echo up && { sleep 600 & wait; }']
    readinessProbe:
      exec: {command: [sh, -c, 'test -e "$DIR/open"']}
      periodSeconds: 1
      timeoutSeconds: 60
    lifecycle:
      preStop:
        exec: {command: [sh, -c, 'touch "$DIR/drained"']}
)";

// Returns what went wrong, or nothing.
std::string run_pod(const std::string& directory) {
  const auto manifest = pk::manifest::load(pod_yaml, {.env = {{"DIR", directory}}});
  if (!manifest.errors.empty()) return manifest.errors.front().message;
  const auto plan = pk::manifest::to_group(manifest.containers);
  if (!plan) return plan.error().message;

  asio::io_context io;
  const auto run_until = [&](const auto& holds) {
    while (!holds() && io.run_one_for(2min) != 0) continue;
    return holds();
  };
  std::string history;
  const auto on_event = [&](const pk::Event& event) {
    std::cerr << event << '\n';
    if (event.kind == pk::EventKind::started) history += "+" + event.name + " ";
    if (event.kind == pk::EventKind::exited) history += "-" + event.name + " ";
  };
  bool up = false;
  const auto on_line = [&](const pk::OutputLine& line) { up = up || line.text == "up"; };
  pk::WorkloadGroup pod{io, {.on_event = on_event, .on_line = on_line}};

  const auto health = pk::HealthServer::start(io, {.monitors = {&pod.monitor()}});
  if (!health) return health.error().message;
  const auto readyz_gives = [&](int code) {
    pk::Waiter waiter{io,
                      pk::HttpGet{.port = health->port(), .path = "/readyz"},
                      {},
                      {.until = [code](const pk::Result& result) { return result.code == code; }}};
    std::optional<pk::Result> seen;
    waiter.async_wait(1min, [&](const pk::Result& result) { seen = result; });
    return run_until([&] { return seen.has_value(); }) && *seen;
  };

  if (const auto started = pod.start(*plan); !started) return started.error().message;
  std::optional<pk::Exit> ended;
  pod.async_wait([&](const pk::Exit& exit) { ended = exit; });
  if (!run_until([&] { return up || ended; }) || ended) return "the app did not start";
  if (!readyz_gives(500)) return "/readyz does not fail while the app's probe does";
  std::ofstream{directory + "/open"}.close();
  if (!readyz_gives(200) || !pod.status().ready) return "the pod did not become ready";

  pod.stop();
  if (!run_until([&] { return ended.has_value(); })) return "the pod did not stop";
  if (ended->code != 0) return "the pod failed: " + pod.status().message;
  if (history != "+setup -setup +proxy +app -app -proxy ") return "wrong order: " + history;
  return readyz_gives(500) ? "" : "/readyz does not fail once the pod has ended";
}

}  // namespace

int main() {
  std::string directory = (std::filesystem::temp_directory_path() / "pod-XXXXXX").string();
  if (::mkdtemp(directory.data()) == nullptr) {
    std::cerr << "cannot make " << directory << '\n';
    return 1;
  }
  const std::string fault = run_pod(directory);
  std::filesystem::remove_all(directory);
  if (!fault.empty()) std::cerr << fault << '\n';
  return fault.empty() ? 0 : 1;
}
