#pragma once

// The sockets that listen in our network namespace, and the processes that hold them.

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <probekit/detail/os/linux/descendants.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/file.hpp>

namespace probekit::detail {

struct ListeningSocket {
  /// An IP address in its shortest form, or a Unix socket's path.
  std::string address{};
  /// 0 for a Unix socket.
  std::uint16_t port = 0;
  /// What tells it from an earlier or later socket at the same address.
  std::string inode{};
};

/// Empty if it cannot be read.
inline std::string read_proc(const std::string& path) {
  constexpr std::size_t largest = std::size_t{256} << 20U;
  auto text = read_file("/proc/" + path, largest);
  return text ? std::move(*text) : std::string{};
}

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

/// From "0100007F:18EB": 32-bit words in the machine's byte order, and a port.
inline ListeningSocket tcp_listener(std::string_view local, std::string inode) {
  const std::string_view digits = local.substr(0, local.find(':'));
  std::array<std::uint32_t, 4> words{};
  for (std::size_t i = 0; i < std::min(words.size(), digits.size() / 8); ++i) {
    words[i] = parse_number<std::uint32_t>(digits.substr(i * 8, 8), 16).value_or(0);
  }
  return {address_text(words.data(), digits.size() > 8),
          parse_number<std::uint16_t>(local.substr(local.find(':') + 1), 16).value_or(0),
          std::move(inode)};
}

inline std::vector<ListeningSocket> all_listeners() {
  std::vector<ListeningSocket> found;
  std::array<std::string, 10> field;
  std::istringstream tcp{read_proc("net/tcp") + read_proc("net/tcp6")};
  for (std::string line; std::getline(tcp, line);) {
    std::istringstream row{line};
    for (std::string& each : field) row >> each;
    if (row && field[3] == "0A") found.push_back(tcp_listener(field[1], field[9]));
  }
  std::istringstream local{read_proc("net/unix")};
  for (std::string line; std::getline(local, line);) {
    std::istringstream row{line};
    for (std::size_t i = 0; i < 7; ++i) row >> field[i];
    if (std::getline(row >> std::ws, field[7]) && field[3] == "00010000") {
      found.push_back({field[7], 0, field[6]});
    }
  }
  return found;
}

/// False too if we may not look, as at another user's process.
inline bool holds_listener(pid_t pid, const ListeningSocket& listener) {
  namespace fs = std::filesystem;
  const std::string link = "socket:[" + listener.inode + "]";
  std::error_code error;
  for (fs::directory_iterator entry{"/proc/" + std::to_string(pid) + "/fd", error};
       !error && entry != fs::directory_iterator{}; entry.increment(error)) {
    std::error_code closed;
    if (fs::read_symlink(entry->path(), closed).native() == link) return true;
  }
  return false;
}

inline std::vector<pid_t> holders_of(const ListeningSocket& listener) {
  std::vector<pid_t> holders;
  for_each_process([&](pid_t pid) {
    if (holds_listener(pid, listener)) holders.push_back(pid);
  });
  return holders;
}

/// False for a daemon of the system, such as the one that publishes a container's ports.
inline bool is_in_our_cgroup(pid_t pid) {
  return read_proc(std::to_string(pid) + "/cgroup") == read_proc("self/cgroup");
}

}  // namespace probekit::detail
