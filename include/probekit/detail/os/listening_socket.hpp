#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <probekit/detail/os/socket.hpp>

namespace probekit::detail {

struct ListeningSocket {
  /// An IP address in its shortest form, or a Unix socket's path.
  std::string address{};
  /// 0 for a Unix socket.
  std::uint16_t port = 0;
  /// What tells it from an earlier or later socket at the same address.
  std::string inode{};
};

/// An IPv4 address that is mapped into IPv6, as Java binds them, becomes plain IPv4.
inline std::string address_text(const void* address, bool is_v6) {
  in6_addr bytes{};
  std::memcpy(&bytes, address, is_v6 ? sizeof(in6_addr) : sizeof(in_addr));
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(is_v6 ? AF_INET6 : AF_INET, &bytes, text.data(), text.size());
  const std::string_view shown{text.data()};
  return std::string{is_v6 && IN6_IS_ADDR_V4MAPPED(&bytes) ? shown.substr(shown.rfind(':') + 1)
                                                           : shown};
}

/// The shortest form of an IP address; empty if `text` is none.
inline std::string canonical_address(const std::string& text) {
  in6_addr bytes{};
  if (::inet_pton(AF_INET, text.c_str(), &bytes) == 1) return address_text(&bytes, false);
  return ::inet_pton(AF_INET6, text.c_str(), &bytes) == 1 ? address_text(&bytes, true) : "";
}

}  // namespace probekit::detail
