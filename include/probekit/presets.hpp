#pragma once

#include <chrono>
#include <string>
#include <utility>

#include <probekit/http_get.hpp>
#include <probekit/probe.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct ComponentPaths {
  const char* startup;
  const char* liveness;
  const char* readiness;  // Null if the component has no such probe.
};

inline Probes kubeadm_probes(HttpGet request, ComponentPaths paths) {
  using std::chrono::seconds;
  const auto probe = [&request](const char* path, seconds delay, seconds period, int failures) {
    request.path = path;
    return Probe{.handler = request,
                 .initial_delay = delay,
                 .period = period,
                 .timeout = seconds{15},
                 .failure_threshold = failures};
  };
  Probes probes{.startup = probe(paths.startup, seconds{10}, seconds{10}, 24),
                .liveness = probe(paths.liveness, seconds{10}, seconds{10}, 8)};
  if (paths.readiness) probes.readiness = probe(paths.readiness, seconds{0}, seconds{1}, 3);
  return probes;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

/// The probes that kubeadm gives a control plane. Each has a timeout of 15 s. Startup and liveness
/// begin after 10 s, run every 10 s, and fail after 24 and 8 failures; readiness runs every second
/// and fails after 3. HTTPS is unverified. An empty `host` means the target's address.
namespace probekit::presets::inline PROBEKIT_ASIO_NAMESPACE {

/// kube-apiserver, over HTTPS: `/livez` for startup and liveness, `/readyz` for readiness.
/// It listens on the address that it advertises, so the default is the target's.
inline Probes api_server(std::string host = {}, Port port = 6443) {
  return detail::kubeadm_probes(
      {.host = std::move(host), .port = std::move(port), .scheme = Scheme::https},
      {.startup = "/livez", .liveness = "/livez", .readiness = "/readyz"});
}

/// kube-controller-manager, over HTTPS: `/healthz` for startup and liveness, and no readiness.
inline Probes controller_manager(std::string host = "127.0.0.1", Port port = 10257) {
  return detail::kubeadm_probes(
      {.host = std::move(host), .port = std::move(port), .scheme = Scheme::https},
      {.startup = "/healthz", .liveness = "/healthz", .readiness = nullptr});
}

/// kube-scheduler, over HTTPS: `/livez` for startup and liveness, `/readyz` for readiness.
inline Probes scheduler(std::string host = "127.0.0.1", Port port = 10259) {
  return detail::kubeadm_probes(
      {.host = std::move(host), .port = std::move(port), .scheme = Scheme::https},
      {.startup = "/livez", .liveness = "/livez", .readiness = "/readyz"});
}

/// etcd's metrics port, over HTTP: `/livez` for liveness, `/readyz` for startup and readiness.
/// etcd 3.4 has neither path.
inline Probes etcd(std::string host = "127.0.0.1", Port port = 2381) {
  return detail::kubeadm_probes(
      {.host = std::move(host), .port = std::move(port), .scheme = Scheme::http},
      {.startup = "/readyz", .liveness = "/livez", .readiness = "/readyz"});
}

}  // namespace probekit::presets::inline PROBEKIT_ASIO_NAMESPACE
