// Must not compile, and the error must name the type that is wanted. The member is released as a
// std::optional, which takes no designated initialisers.

#include <probekit/probe.hpp>

const probekit::Probes probes{.readiness = {.handler = probekit::ProbeHandler{}}};
