#pragma once

#include <string>
#include <utility>

#include <probekit/health_server.hpp>
#include <probekit/metrics.hpp>
#include <probekit/monitor.hpp>

#include "console.hpp"
#include "options.hpp"

namespace agent {

/// What `--listen` asks for: /livez, /readyz and /metrics.
class Endpoint {
 public:
  using Aliases = decltype(pk::HealthServerOptions::aliases);

  Endpoint(const Options& options, const pk::Monitor& monitor, Aliases aliases = {})
      : server_(or_usage_error(
            pk::HealthServer::start(monitor.get_executor(), {.address = options.listen->address,
                                                             .port = options.listen->port,
                                                             .monitors = {&monitor},
                                                             .probe_metrics = &metrics_,
                                                             .fail_stale = options.fail_stale,
                                                             .aliases = std::move(aliases)}),
            "--listen: ")) {
    const ListenAddress& where = *options.listen;
    const bool v6 = where.address.find(':') != std::string::npos;
    say("listening on http://" + (v6 ? '[' + where.address + ']' : where.address) + ':' +
        std::to_string(server_.port()));
  }

  void record(const pk::AttemptReport& report) { metrics_.record(report); }
  void forget(const std::string& target) { metrics_.remove(target); }

 private:
  pk::Metrics metrics_;
  pk::HealthServer server_;
};

}  // namespace agent
