#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/result.hpp>
#include <probekit/socket_options.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// What the public headers call `Endpoint`.
using SocketAddress = asio::generic::stream_protocol::endpoint;

/// An IPv4 or IPv6 address as the kernel takes it. Asio's own would bring all of `asio::ip`.
class IpAddress {
 public:
  IpAddress() = default;

  /// From a `sockaddr_in` or a `sockaddr_in6`.
  IpAddress(const void* address, std::integral auto size) noexcept {
    std::memcpy(&storage_, address, (std::min)(static_cast<std::size_t>(size), sizeof storage_));
  }

  /// Empty unless `text` is an address in its usual form, without a zone.
  static IpAddress parse(const char* text) noexcept {
    sockaddr_in v4{};
    v4.sin_family = AF_INET;
    if (::inet_pton(AF_INET, text, &v4.sin_addr) == 1) return {&v4, sizeof v4};
    sockaddr_in6 v6{};
    v6.sin6_family = AF_INET6;
    if (::inet_pton(AF_INET6, text, &v6.sin6_addr) == 1) return {&v6, sizeof v6};
    return {};
  }

  /// An IPv6 address with a zone: an interface's name, or else its number. Empty for IPv4.
  static IpAddress parse_zoned(const char* text, const char* zone) noexcept {
    IpAddress address = parse(text);
    if (address.empty() || address.is_v4()) return {};
    const std::uint32_t named = ::if_nametoindex(zone);
    address.storage_.sin6_scope_id =
        named != 0 ? named : static_cast<std::uint32_t>(std::strtoul(zone, nullptr, 10));
    return address;
  }

  bool empty() const noexcept { return storage_.sin6_family == AF_UNSPEC; }

  bool belongs_to(IpFamily family) const noexcept {
    return family == IpFamily::any || (family == IpFamily::v4) == is_v4();
  }

  std::uint16_t port() const noexcept { return ntohs(storage_.sin6_port); }

  SocketAddress with_port(std::uint16_t port) const {
    sockaddr_in6 address = storage_;
    address.sin6_port = htons(port);
    return {&address, is_v4() ? sizeof(sockaddr_in) : sizeof address, IPPROTO_TCP};
  }

  /// With its port, and without a zone.
  PeerAddress shown() const {
    sockaddr_in v4{};
    std::memcpy(&v4, &storage_, sizeof v4);
    const void* const bytes =
        is_v4() ? static_cast<const void*>(&v4.sin_addr) : &storage_.sin6_addr;
    std::array<char, INET6_ADDRSTRLEN + sizeof "[]:65535"> text{'['};
    ::inet_ntop(storage_.sin6_family, bytes, &text.at(is_v4() ? 0 : 1), INET6_ADDRSTRLEN);
    std::size_t size = std::strlen(text.data());
    if (!is_v4()) text.at(size++) = ']';
    text.at(size++) = ':';
    std::to_chars(&text.at(size), &text.back(), port());
    return PeerAddress{text.data()};
  }

 private:
  bool is_v4() const noexcept { return storage_.sin6_family == AF_INET; }

  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  /// Either kind: both start with the family and the port.
  sockaddr_in6 storage_{};
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
