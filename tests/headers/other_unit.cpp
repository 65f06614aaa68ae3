#include "headers/other_unit.hpp"

#include "public_headers.hpp"

probekit::TimePoint now_in_other_unit(const probekit::Executor& executor) {
  return probekit::Timer{executor}.now();
}
