// kubeadm's probes, against scripted servers and a real etcd.

#include <csignal>
#include <string>
#include <vector>

#include <probekit/detail/net/lookup.hpp>
#include <probekit/presets.hpp>
#include <probekit/prober.hpp>

#include "helpers.hpp"
#include "support/real_servers.hpp"
#include "support/server.hpp"

namespace serving {
namespace {

auto schedule_of(const pk::Probe& probe) {
  return std::vector<long>{probe.initial_delay / 1s, probe.timeout / 1s, probe.period / 1s,
                           probe.failure_threshold, probe.success_threshold};
}

/// The paths that the probes ask for: startup's, liveness', then readiness'.
template <class Preset>
std::string paths_of(Preset preset, pk::Scheme scheme) {
  support::ServerOptions options{.address = "127.0.0.2"};
  if (scheme == pk::Scheme::https) options.tls.emplace();
  const support::Server server{"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", options};
  const pk::Probes probes = preset(options.address, server.port());
  std::size_t count = 0;
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    if (!probes[kind]) continue;
    CHECK(pk::check(probes[kind]->handler, 20s).status == pk::Status::success);
    ++count;
  }
  std::string paths;
  for (const std::string& request : server.recorded(count)) {
    paths += request.substr(3, request.find(" HTTP/") - 3);
  }
  return paths;
}

/// The URL of the liveness probe, from the message of a lookup that fails: nothing is connected to.
std::string url_of(const pk::Probes& probes) {
  asio::io_context io;
  asio::use_service<pk::detail::LookupService>(io).resolver =
      [](const std::string&) -> pk::detail::LookupResult {
    return pk::Result::failure(pk::Reason::name_not_found, "no such host");
  };
  pk::Prober prober{io.get_executor(), probes.liveness->handler, {.address = "target.test"}};
  std::string message;
  prober.async_check(30s, [&](const pk::Result& result) { message = result.message; });
  io.run();
  const std::size_t begin = message.find('"') + 1;
  return message.substr(begin, message.find('"', begin) - begin);
}

TEST_CASE("presets have kubeadm's ports", "[threads]") {
  CHECK(url_of(pk::presets::api_server()) == "https://target.test:6443/livez");
  CHECK(url_of(pk::presets::controller_manager("")) == "https://target.test:10257/healthz");
  CHECK(url_of(pk::presets::scheduler("node.test")) == "https://node.test:10259/livez");
  CHECK(url_of(pk::presets::etcd("node.test")) == "http://node.test:2381/livez");
}

TEST_CASE("presets have kubeadm's schedules") {
  for (const pk::Probes& probes : {pk::presets::api_server(), pk::presets::scheduler(),
                                   pk::presets::controller_manager(), pk::presets::etcd()}) {
    CHECK(validate(probes));
    CHECK(schedule_of(*probes.startup) == std::vector<long>{10, 15, 10, 24, 1});
    CHECK(schedule_of(*probes.liveness) == std::vector<long>{10, 15, 10, 8, 1});
    if (!probes.readiness) continue;
    CHECK(schedule_of(*probes.readiness) == std::vector<long>{0, 15, 1, 3, 1});
  }
}

TEST_CASE("presets have kubeadm's paths and schemes") {
  CHECK(paths_of(pk::presets::api_server, pk::Scheme::https) == " /livez /livez /readyz");
  CHECK(paths_of(pk::presets::scheduler, pk::Scheme::https) == " /livez /livez /readyz");
  CHECK(paths_of(pk::presets::controller_manager, pk::Scheme::https) == " /healthz /healthz");
  CHECK(paths_of(pk::presets::etcd, pk::Scheme::http) == " /readyz /livez /readyz");
}

TEST_CASE("the etcd preset passes against a real etcd, and fails once that is stopped") {
  const support::Etcd etcd;
  const pk::Probes probes = pk::presets::etcd("127.0.0.1", etcd.metrics_port());
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    const pk::Result result = pk::check(probes[kind]->handler, probes[kind]->timeout);
    CAPTURE(result);
    CHECK(result.status == pk::Status::success);
  }
  etcd.process().signal(SIGTERM);
  etcd.process().wait();
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    const pk::Result result = pk::check(probes[kind]->handler, probes[kind]->timeout);
    CHECK(result.status == pk::Status::failure);
    CHECK(result.reason == pk::Reason::refused);
  }
}

}  // namespace
}  // namespace serving
