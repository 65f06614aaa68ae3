// An application for the suite to test. It is ready while PostgreSQL on $DB_PORT and Redis on
// $CACHE_PORT both answer. It picks a port of its own, and prints it.

#include <chrono>
#include <cstdlib>
#include <iostream>

#include <asio/io_context.hpp>

#include <probekit/health_server.hpp>
#include <probekit/monitor.hpp>
#include <probekit/postgres.hpp>
#include <probekit/redis.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

int main() {
  const char* const db = std::getenv("DB_PORT");
  const char* const cache = std::getenv("CACHE_PORT");
  if (db == nullptr || cache == nullptr) {
    std::cerr << "DB_PORT and CACHE_PORT must be set\n";
    return 2;
  }

  asio::io_context io;
  pk::Monitor monitor{io.get_executor()};
  const auto watch = [&](const char* name, const pk::ProbeHandler& check) {
    const pk::Probe probe{.handler = check, .period = 100ms, .failure_threshold = 1};
    return monitor.add(name, {}, {.readiness = probe}).has_value();
  };
  if (!watch("db", pk::Postgres{.port = db}) || !watch("cache", pk::Redis{.port = cache})) return 1;

  const auto server = pk::HealthServer::start({.monitors = {&monitor}});
  if (!server) {
    std::cerr << server.error() << '\n';
    return 1;
  }
  std::cout << "listening on port " << server->port() << '\n' << std::flush;
  io.run();
}
