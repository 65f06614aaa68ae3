#pragma once

#include <string>
#include <utility>
#include <vector>

#include <probekit/manifest.hpp>

#include "support/catch.hpp"

namespace pods {

/// The containers of a Pod whose spec is the members of a YAML flow mapping.
inline std::vector<probekit::manifest::Container> load_spec(const std::string& spec) {
  auto manifest =
      probekit::manifest::load("{kind: Pod, metadata: {name: web}, spec: {" + spec + "}}");
  INFO((manifest.errors.empty() ? "" : to_string(manifest.errors.front())));
  REQUIRE(manifest.errors.empty());
  CHECK(manifest.notes.empty());
  return std::move(manifest.containers);
}

}  // namespace pods
