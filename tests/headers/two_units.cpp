// This file and other_unit.cpp both include every public header, so anything that a header defines
// without `inline` fails to link.

#include <filesystem>
#include <string>
#include <tuple>
#include <type_traits>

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

TEST_CASE("whatever takes an executor takes an io_context too") {
  namespace pk = probekit;
  asio::io_context io;
  const pk::Executor executor = io.get_executor();
  const auto strategy = pk::from_function([] { return true; });

  CHECK(pk::Monitor{io, {.threads = pk::Threads::one}}.get_executor() == executor);
  CHECK(pk::Prober{io, strategy}.get_executor() == executor);
  CHECK(pk::Waiter{io, strategy}.get_executor() == executor);
  CHECK(pk::Timer{io}.get_executor() == executor);
  const auto runs_on_io = [&io](const auto& object) {
    return &asio::query(object.get_executor(), asio::execution::context) == &io;
  };
  CHECK(runs_on_io(pk::Monitor{io}));
  CHECK(runs_on_io(pk::Supervisor{io}));
  CHECK(runs_on_io(pk::WorkloadGroup{io}));
  const auto server = pk::HealthServer::start(io, {.address = "127.0.0.1", .port = 0});
  REQUIRE(server);
  CHECK(server->port() != 0);
}

// Names that a program is likely to have. If probekit took one, it would be ambiguous here.
namespace program {
struct Dependency;
struct Destination;
struct ExitCodes;
struct Protocol;
struct Step;
struct User;
}  // namespace program

namespace with_both {
using namespace probekit;
using namespace program;
static_assert(std::is_class_v<std::tuple<Monitor*, Dependency*, Destination*, ExitCodes*, Protocol*,
                                         Step*, User*>>);
}  // namespace with_both
