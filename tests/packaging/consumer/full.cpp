// usage: full PORT
// Loading a manifest and running its HTTP probe calls into every dependency.

#include <iostream>
#include <string>

#include <probekit/manifest.hpp>

int main(int argc, char** argv) {
  namespace pk = probekit;
  if (argc != 2) return 2;
  const auto manifest = pk::manifest::load(
      "name: web\nreadinessProbe: {httpGet: {path: /healthz, port: " + std::string{argv[1]} + "}}");
  const pk::manifest::Container& container = manifest.containers.at(0);
  const auto probe = pk::manifest::to_probe(container.checks.at(0));
  if (!probe) return 2;
  const pk::Result result = pk::check(probe->handler, container.target);
  std::cout << "http: " << result << '\n';
  return result ? 0 : 1;
}
