// This file and other_unit.cpp both include every public header, so anything that a header defines
// without `inline` fails to link.

#include <filesystem>
#include <string>

#include "headers/boost_asio.hpp"
#include "headers/other_unit.hpp"
#include "public_headers.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

TEST_CASE("two translation units share a context's services") {
  asio::io_context io;
  probekit::testing::VirtualClock clock{io};
  const probekit::TimePoint start = now_in_other_unit(io.get_executor());
  clock.advance(std::chrono::hours{1});
  CHECK(now_in_other_unit(io.get_executor()) - start == std::chrono::hours{1});
}

TEST_CASE("probekit.hpp includes every header beside it, but the optional one") {
  const std::filesystem::path folder = PROBEKIT_SOURCE_DIR "/include/probekit";
  const std::string umbrella = support::read_file(folder / "probekit.hpp");
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() || name == "probekit.hpp" || name == "json_match.hpp") continue;
    CHECK_THAT(umbrella, ContainsSubstring("#include <probekit/" + name + ">"));
  }
}

TEST_CASE("probekit probes a Boost.Asio server in the same program") {
  const int connections = count_boost_connections(
      [](std::uint16_t port) { CHECK(probekit::check(probekit::TcpSocket{.port = port})); });
  CHECK(connections == 1);
}
