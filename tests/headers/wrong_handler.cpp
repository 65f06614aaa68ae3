// Must not compile. The build names a HANDLER and a STRATEGY that does not fit it.

#include <probekit/handlers.hpp>
#include <probekit/sleep.hpp>
#include <probekit/tcp_socket.hpp>

const probekit::HANDLER handler{probekit::STRATEGY{}};
