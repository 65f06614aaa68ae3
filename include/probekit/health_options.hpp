#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/duration.hpp>
#include <probekit/error.hpp>

// The values that a HealthServer takes. Include health_server.hpp for the server itself.

namespace probekit {

/// One named line of `/livez` or `/readyz`.
struct HealthCheck {
  /// Its name in replies, in `?exclude=`, and as the rest of its own path. Required.
  std::string name{};
  /// Passes, or gives the reason why not, which only the check's own path shows. Required.
  std::function<Expected<void>()> run{};
};

}  // namespace probekit

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

class Metrics;
class Monitor;

/// What a `HealthServer` serves, where, and within what limits.
struct HealthServerOptions {
  /// An IP address without brackets, or `localhost`; default 127.0.0.1. `0.0.0.0` and `::` mean
  /// every interface. There is no authentication.
  std::string address = "127.0.0.1";
  /// Zero, the default, takes a free one; see `HealthServer::port`.
  std::uint16_t port = 0;
  /// The checks of `/livez` and `/healthz`, after the built-in `ping`. Default: no more.
  std::vector<HealthCheck> livez{};
  /// The checks of `/readyz`, after the built-in `ping`. Default: no more.
  std::vector<HealthCheck> readyz{};
  /// Each target that these have when a request comes is one more check, under its own name: that
  /// it is live, or that it is ready. They join as by `HealthServer::add`, so they may be moved or
  /// destroyed once the server has started. Default: none.
  std::vector<const Monitor*> monitors{};
  /// Gives text for `/metrics`. While two or more of its texts, over 4 MiB in all, are still being
  /// sent, a new client gets the latest of them. Without this or `probe_metrics`, the default, that
  /// path is not found.
  std::function<std::string()> metrics{};
  /// The most bytes in a request's line and headers; default 16 KiB. More gets 431. Zero is
  /// refused.
  std::size_t max_request_size = std::size_t{16} << 10U;
  /// The most connections at once; default 64. Others wait, until one ends or has made no progress
  /// for 250 ms and is closed in their favour. Zero is refused.
  std::size_t max_connections = 64;
  /// A connection that moves no byte for this long is closed; default 5 s. Zero is refused.
  Duration idle_timeout = std::chrono::seconds{5};
  /// A connection is closed this long after it was accepted; default 30 s. Zero is refused.
  Duration total_timeout = std::chrono::seconds{30};
  /// Puts the monitors' gauges and these counts on `/metrics`, before the text of `metrics`, which
  /// must not repeat them. They are written piece by piece as the client reads. The object may be
  /// destroyed once the server has started. Default: neither is served.
  const Metrics* probe_metrics = nullptr;
  /// Whether a target that is `TargetSnapshot::stale` fails its checks. By default it keeps its
  /// last verdict, and its line in a list only says how old that is.
  bool fail_stale = false;
  /// Other names for checks and targets, each with the name that it stands for. They work in a
  /// check's own path and in `?exclude=`, and are never listed. Default: none.
  std::map<std::string, std::string, std::less<>> aliases{};
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
