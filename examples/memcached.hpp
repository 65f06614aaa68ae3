#pragma once

// A protocol of your own. `probekit::Network` supplies everything but these lines.

#include <algorithm>
#include <string>

#include <probekit/network.hpp>

/// Passes if memcached tells its version.
struct MemcachedVersion {
  std::string reply{};

  static probekit::NetworkStep on_connected(const probekit::NetworkEvent& /*event*/) {
    return probekit::NetworkStep::send("version\r\n");
  }

  probekit::NetworkStep on_data(const probekit::NetworkEvent& event) {
    using probekit::Result;
    reply += event.bytes;
    if (!reply.ends_with("\r\n") && reply.size() < 1024) return probekit::NetworkStep::read();
    const std::string line = reply.substr(0, std::min<std::size_t>(reply.find('\r'), 80));
    return probekit::NetworkStep::finish(line.starts_with("VERSION ")
                                             ? Result::success(line)
                                             : Result::failure(probekit::Reason::protocol, line));
  }
};

using Memcached = probekit::Network<MemcachedVersion>;
