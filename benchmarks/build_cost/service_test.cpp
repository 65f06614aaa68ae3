// A small test of a service. With separate compilation, it is timed against asio_alone.cpp.

#include <chrono>

#include <probekit/http_get.hpp>
#include <probekit/testing/service.hpp>
#include <probekit/wait_for.hpp>

int main() {
  namespace pk = probekit;
  const pk::testing::Service app{{.command = {"./app", "--port", "$(PORT)"},
                                  .free_ports = {"PORT"},
                                  .ready = pk::HttpGet{.port = "PORT", .path = "/livez"}}};
  const pk::HttpGet ready{.port = app.port("PORT"), .path = "/readyz"};
  return pk::wait_for(ready, std::chrono::seconds{10}) ? 0 : 1;
}
