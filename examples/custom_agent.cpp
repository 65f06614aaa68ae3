// A whole agent in thirty lines. It keeps a manifest's container running as the kubelet would, with
// probes, hooks, grace period and back-off, and serves /livez, /readyz and /metrics.

#include <csignal>
#include <iostream>
#include <string>

#include <probekit/health_server.hpp>
#include <probekit/manifest.hpp>
#include <probekit/supervisor.hpp>

#include <asio/signal_set.hpp>

namespace pk = probekit;

int main(int argc, char** argv) {
  const auto say = [](const auto& what) { std::cerr << what << '\n'; };
  const auto refuse = [&](const auto& why) {
    say(why);
    return 2;
  };
  if (argc != 2) return refuse("usage: custom_agent MANIFEST");
  const auto manifest = pk::manifest::load_file(argv[1]);
  if (!manifest) return refuse(manifest.errors.front());
  if (manifest.containers.size() != 1) return refuse("the manifest must have one container");
  const auto workload = to_workload(manifest.containers.front());
  if (!workload) return refuse(workload.error());

  asio::io_context io;
  pk::Metrics metrics;
  const auto count = [&](const pk::AttemptReport& report) { metrics.record(report); };
  pk::Supervisor supervisor{io.get_executor(), {.on_event = say, .on_attempt = count}};
  const auto server =
      pk::HealthServer::start({.monitors = {&supervisor.monitor()}, .probe_metrics = &metrics});
  if (!server) return refuse(server.error());
  say("serving on port " + std::to_string(server->port()));

  asio::signal_set signals{io, SIGINT, SIGTERM};
  signals.async_wait([&](asio::error_code, int) { supervisor.stop(); });
  if (const auto started = supervisor.start(*workload); !started) return refuse(started.error());
  supervisor.async_wait([&](const pk::Exit&) { signals.cancel(); });
  io.run();
}
