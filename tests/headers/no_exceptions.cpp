// All of probekit::core, built with -fno-exceptions and with no library but Asio.

#include <cstdlib>
#include <iostream>

#include "core_headers.hpp"

// Asio leaves this to a program that has no exceptions.
#if defined(PROBEKIT_USE_BOOST_ASIO)
void boost::throw_exception(const std::exception& error) {
  std::cerr << error.what() << '\n';
  std::abort();
}

void boost::throw_exception(const std::exception& error, const source_location& /*where*/) {
  throw_exception(error);
}
#else
template <class Exception>
void asio::detail::throw_exception(const Exception& error
#ifdef ASIO_SOURCE_LOCATION_PARAM
                                       ASIO_SOURCE_LOCATION_PARAM
#endif
) {
  std::cerr << error.what() << '\n';
  std::abort();
}
#endif

int main() {
  namespace pk = probekit;
  const pk::Result passed = pk::check(pk::Exec{.command = {"true"}});
  const pk::Result failed = pk::check(pk::Exec{.command = {"false"}});
  const pk::Result unknown = pk::check(pk::TcpSocket{.port = "no-such-port"});
  std::cout << passed << '\n' << failed << '\n' << unknown << '\n';
  return passed && failed.status == pk::Status::failure && unknown.status == pk::Status::unknown
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
