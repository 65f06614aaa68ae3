// A file of its own: Boost 1.74 and standalone Asio use the same names for some helper namespaces.

#include "headers/boost_asio.hpp"

// Boost 1.74 uses std::exchange without including this.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

int count_boost_connections(const std::function<void(std::uint16_t)>& client) {
  using boost::asio::ip::tcp;
  boost::asio::io_context io;
  tcp::acceptor acceptor{io, {boost::asio::ip::address_v4::loopback(), 0}};
  int connections = 0;
  acceptor.async_accept([&](const boost::system::error_code& error, const tcp::socket&) {
    if (!error) ++connections;
  });
  client(acceptor.local_endpoint().port());
  io.run_for(std::chrono::seconds{10});
  return connections;
}
