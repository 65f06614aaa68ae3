#include <sys/stat.h>

#include <string>
#include <vector>

#include <probekit/monitor.hpp>
#include <probekit/tls.hpp>
#include <probekit/wait_for.hpp>

#include "../../examples/memcached.hpp"
#include "../core/common.hpp"
#include "support/real_servers.hpp"

// The example protocol, against the real server.

namespace {

support::Process start_memcached(const std::vector<std::string>& options) {
  // It refuses to run as root unless it is told a user.
  std::vector<std::string> command{support::program_path("memcached"), "--user=root",
                                   "--udp-port=0"};
  command.insert(command.end(), options.begin(), options.end());
  return support::Process{command};
}

}  // namespace

TEST_CASE("memcached is checked over TCP, TLS and a Unix socket") {
  const support::RefusingPort port;
  const support::TempDir dir;
  std::vector<std::string> options{"--listen=127.0.0.1", "--port=" + std::to_string(port.port())};
  Memcached check{.host = "localhost", .port = "cache"};
  SECTION("TCP") {}
  SECTION("TLS") {
    const auto& [cert, key] = support::certificates().server;
    options.insert(options.end(),
                   {"--enable-ssl", "-o", "ssl_chain_cert=" + cert + ",ssl_key=" + key});
    check.tls = pk::Tls{};
  }
  SECTION("Unix") {
    options = {"--unix-socket=" + (dir / "cache.sock")};
    check.socket.unix_path = "$(DIR)/cache.sock";
  }
  const pk::Target target{.ports = {{"cache", port.port()}}, .env = {{"DIR", dir.path()}}};
  check_verdict(pk::check(check, target, ample), pk::Status::failure, pk::Reason::refused);

  const support::Process server = start_memcached(options);
  const pk::Result result = pk::wait_for(check, target, ample);
  check_success(result);
  CHECK_THAT(result.message, StartsWith("VERSION 1."));
  CHECK((result.timings.tls > 0s) == static_cast<bool>(check.tls));

  asio::io_context io;
  pk::Monitor monitor{io.get_executor()};
  REQUIRE(monitor.add("cache", target, {.readiness = pk::Probe{.handler = check, .period = 10ms}}));
  run_until(io, [&] { return monitor.snapshot("cache")->ready; });
  server.signal(SIGKILL);
  run_until(io, [&] { return !monitor.snapshot("cache")->ready; });
}
