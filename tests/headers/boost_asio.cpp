// Boost 1.74 uses std::exchange without including this.
#include <utility>

#include <boost/asio.hpp>

#include "headers/other_unit.hpp"
#include "public_headers.hpp"
#include "support/catch.hpp"

probekit::TimePoint now_in_other_unit(const probekit::Executor& executor) {
  return probekit::Timer{executor}.now();
}

TEST_CASE("probekit probes a Boost.Asio server in the same program") {
  boost::asio::io_context io;
  boost::asio::ip::tcp::acceptor acceptor{io, {boost::asio::ip::address_v4::loopback(), 0}};

  REQUIRE(probekit::check(probekit::TcpSocket{.port = acceptor.local_endpoint().port()}));
  CHECK(acceptor.accept().is_open());
}
