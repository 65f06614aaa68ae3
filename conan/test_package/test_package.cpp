#include <iostream>

#include <probekit/exec.hpp>
#include <probekit/prober.hpp>
#include <probekit/version.hpp>

int main() {
  const probekit::Result result = probekit::check(probekit::Exec{.command = {"true"}});
  std::cout << "probekit " << probekit::version << ": " << result << '\n';
  return result ? 0 : 1;
}
