#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/net/address.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/os/binding.hpp>
#include <probekit/detail/os/listeners.hpp>
#include <probekit/detail/os/services.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The numbers in `text` that could be a test server's port.
inline void add_port_numbers(std::string_view text, std::set<std::uint16_t>& ports) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::uint16_t first_unprivileged = 1024;
  for (std::size_t at = 0; (at = text.find_first_of(digits, at)) != std::string_view::npos;) {
    const std::size_t end = text.find_first_not_of(digits, at);
    const auto port = parse_number<std::uint16_t>(text.substr(at, end - at));
    if (port && *port >= first_unprivileged) ports.insert(*port);
    at = end;
  }
}

/// Where a service's readiness check connects. Of a command, such as `pg_isready`, we know only
/// that it is likely to ask at a port which both it and the service were given.
inline std::vector<CheckedPeer> peers_of(const CheckReach& reach,
                                         const std::vector<std::string>& command,
                                         const Target& target) {
  std::set<std::uint16_t> given;
  std::set<std::uint16_t> asked;
  for (const std::string& argument : command) add_port_numbers(argument, given);
  for (const auto& [name, port] : target.ports) given.insert(port);
  add_port_numbers(reach.commands, asked);
  for (const auto& [name, value] : target.env) {
    add_port_numbers(value, given);
    const auto mentions = [&reach](const std::string& text) {
      return reach.commands.find(text) != std::string::npos;
    };
    if (mentions("$" + name) || mentions("${" + name)) add_port_numbers(value, asked);
  }
  std::vector<CheckedPeer> peers = reach.peers;
  for (const std::uint16_t port : asked) {
    if (!given.contains(port)) continue;
    peers.push_back(
        {target.address, port, {}, join_host_port(target.address, std::to_string(port))});
  }
  return peers;
}

/// Tells whether a service's readiness check is answered by a process that is not the service's.
class PortOwners {
 public:
  /// Make it before the service starts: whatever listens now is another's.
  PortOwners() {
    for (const ListeningSocket& listener : all_listeners()) is_foreign_[listener.inode] = true;
  }

  /// The address of such a process, unless the service answers at another of `peers`. The service
  /// is all that descends from `ancestor`.
  std::optional<std::string> find_other(const std::vector<CheckedPeer>& peers, ProcessId ancestor) {
    if (peers.empty()) return std::nullopt;
    const std::vector<ListeningSocket> listeners = all_listeners();
    const auto is_foreign = [&](const ListeningSocket& each) {
      return belongs_to_other(each, ancestor);
    };
    std::optional<std::string> other;
    for (const CheckedPeer& peer : peers) {
      const std::vector<ListeningSocket> found = reached_by(peer, listeners);
      if (found.empty()) continue;
      // Sockets share a port by turns, but a path belongs to the last that took it.
      const bool by_path = !peer.unix_path.empty();
      const bool foreign = by_path ? std::all_of(found.begin(), found.end(), is_foreign)
                                   : std::any_of(found.begin(), found.end(), is_foreign);
      if (!foreign) return std::nullopt;
      other = peer.shown;
    }
    return other;
  }

 private:
  /// A new listener gets the benefit of the doubt if we may not see who holds it, or if a daemon
  /// does, as for `docker run -p`.
  bool belongs_to_other(const ListeningSocket& listener, ProcessId ancestor) {
    const auto [known, is_new] = is_foreign_.try_emplace(listener.inode, false);
    if (!is_new) return known->second;
    const std::vector<ProcessId> holders = holders_of(listener);
    const auto is_own = [ancestor](ProcessId pid) { return descends_from(pid, ancestor); };
    known->second = std::none_of(holders.begin(), holders.end(), is_own) &&
                    std::any_of(holders.begin(), holders.end(), is_in_our_cgroup);
    return known->second;
  }

  static std::vector<ListeningSocket> reached_by(const CheckedPeer& peer,
                                                 const std::vector<ListeningSocket>& all) {
    std::vector<ListeningSocket> found;
    const auto add = [&](const std::string& address, std::uint16_t port) {
      const std::size_t before = found.size();
      std::copy_if(all.begin(), all.end(), std::back_inserter(found),
                   [&](const ListeningSocket& each) {
                     return each.port == port && each.address == address;
                   });
      return found.size() != before;
    };
    // The kernel prefers the very address, then the wildcard of its family.
    const auto add_ip = [&](const std::string& address) {
      if (add(address, peer.port) || !is_local(address)) return;
      const bool is_v4 = address.find(':') == std::string::npos;
      if (!is_v4 || !add("0.0.0.0", peer.port)) add("::", peer.port);
    };
    if (!peer.unix_path.empty()) {
      add(peer.unix_path, 0);
    } else if (equals_ignoring_case(peer.host, "localhost")) {
      add_ip("127.0.0.1");
      add_ip("::1");
    } else if (const std::string address = canonical_address(peer.host); !address.empty()) {
      add_ip(address);
    }
    return found;
  }

  static bool is_local(const std::string& address) {
    const Endpoint endpoint = IpAddress::parse(address.c_str()).with_port(0);
    Descriptor socket;
    return open_socket(endpoint.protocol().family(), SOCK_STREAM, socket) == 0 &&
           bind_socket(socket, endpoint) == 0;
  }

  /// By inode, since finding the holders takes a look at every process.
  std::map<std::string, bool> is_foreign_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
