#pragma once

// The sockets that listen in our network namespace, and the processes that hold them.

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/listening_socket.hpp>
#include <probekit/detail/os/listing.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/file.hpp>

namespace probekit::detail {

/// What `claim_port` holds.
using PortClaim = Descriptor;

/// Empty if it cannot be read.
inline std::string read_proc(const std::string& path) {
  constexpr std::size_t largest = std::size_t{256} << 20U;
  auto text = read_file("/proc/" + path, largest);
  return text ? std::move(*text) : std::string{};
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

/// Claims a TCP port among probekit's programs, until `claim` is closed. Gives 0 or an errno. The
/// claim is a name in the abstract namespace of Unix sockets.
inline int claim_port(std::uint16_t port, Descriptor& claim) {
  if (const int error = open_socket(AF_UNIX, SOCK_STREAM, claim)) return error;
  const std::string name = "probekit-port-" + std::to_string(port);
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::copy(name.begin(), name.end(), &address.sun_path[1]);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  return ::bind(claim.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0 ? 0 : errno;
}

}  // namespace probekit::detail
