#pragma once

#include <string>
#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/exec.hpp>
#include <probekit/grpc.hpp>
#include <probekit/handlers.hpp>
#include <probekit/http_get.hpp>
#include <probekit/tcp_socket.hpp>

#include "core/common.hpp"
#include "support/real_servers.hpp"

struct HealthyCheck {
  std::string name;
  pk::ProbeHandler handler;
};

/// One check of each kind, against real servers that pass them all.
inline const std::vector<HealthyCheck>& healthy_checks() {
  static const support::Nginx nginx{{.server = "location = /moved { return 302 /healthz; }"}};
  static const support::Etcd etcd;
  static const pk::TcpSocket tcp{
      .port = nginx.http_port(), .send = "GET /healthz HTTP/1.0\r\n\r\n", .expect = "200"};
  static const pk::Exec exec{.command = {"echo", "a line too long for a short string"}};
  static const std::vector<HealthyCheck> checks{
      {"tcp", tcp},
      {"http", pk::HttpGet{.port = nginx.http_port(), .path = "/moved"}},
      {"https",
       pk::HttpGet{.port = nginx.https_port(), .path = "/healthz", .scheme = pk::Scheme::https}},
      {"h2", pk::HttpGet{.port = nginx.h2_port(), .path = "/healthz", .scheme = pk::Scheme::https}},
      {"grpc", pk::Grpc{.port = etcd.port()}},
      {"exec", exec},
      {"combined", pk::all_of(pk::retry(tcp, {.tries = 1}), pk::any_of(exec))}};
  return checks;
}

inline pk::Result check_with(asio::io_context& io, pk::Prober& prober) {
  Outcome outcome;
  prober.async_check(ample, outcome.handler());
  io.restart();
  io.run();
  CHECK(outcome.calls == 1);
  return outcome.result;
}
