// A whole agent: it probes a manifest's containers as the kubelet would, prints what changes, and
// serves /livez, /readyz and /metrics until it is told to stop.
//
// usage: custom_agent MANIFEST

#include <csignal>
#include <iostream>

#include <probekit/health_server.hpp>
#include <probekit/manifest.hpp>

#include <asio/signal_set.hpp>

namespace pk = probekit;

namespace {

int fail(const auto& why) {
  std::cerr << why << '\n';
  return 2;
}

void print(const pk::Transition& t) {
  std::cout << pk::printable(t.name) << ": " << to_string(t.change) << '\n' << std::flush;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return fail("usage: custom_agent MANIFEST");
  const auto manifest = pk::manifest::load_file(argv[1]);
  if (!manifest) return fail(manifest.errors.front());

  asio::io_context io;
  asio::signal_set signals{io, SIGINT, SIGTERM};
  signals.async_wait([&](asio::error_code, int) { io.stop(); });

  pk::Metrics metrics;
  const auto count = [&](const pk::AttemptReport& report) { metrics.record(report); };
  pk::Monitor monitor{io.get_executor(), {.on_change = print, .on_attempt = count}};
  for (const auto& container : manifest.containers) {
    if (container.checks.empty()) continue;
    const auto probes = pk::manifest::to_probes(container);
    if (!probes) return fail(probes.error());
    const auto added = monitor.add(container.target.name, container.target, *probes);
    if (!added) return fail(added.error());
  }

  const auto server = pk::HealthServer::start(
      io.get_executor(), {.monitors = {&monitor}, .metrics = [&] { return metrics.render(); }});
  if (!server) return fail(server.error());
  std::cout << "serving on port " << server->port() << '\n' << std::flush;
  io.run();
}
