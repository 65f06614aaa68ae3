// Must not compile, and the compiler must quote the line of Monitor::add that gives the fix.

#include <probekit/monitor.hpp>

void add_unnamed_probe(probekit::Monitor& monitor) {
  (void)monitor.add("db", {}, {.readiness = {.handler = probekit::ProbeHandler{}}});
}
