#pragma once

// The TCP sockets that listen on this machine, and the processes that opened them.

#include <cerrno>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <probekit/detail/os/listening_socket.hpp>
#include <probekit/detail/os/windows/calls.hpp>
#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/detail/os/windows/process_table.hpp>
#include <probekit/detail/util/text.hpp>

// This needs <winsock2.h> before it.
#include <iphlpapi.h>

namespace probekit::detail {

/// What `claim_port` holds.
using PortClaim = Handle;

/// Adds the rows of one family's table. A socket has no id, so its owner and address stand for one.
template <class Table, class AddressOf>
void add_listeners(ULONG family, AddressOf address_of, std::vector<ListeningSocket>& found) {
  std::vector<DWORD> storage;
  DWORD size = sizeof(Table);
  DWORD error = 0;
  do {
    storage.resize(size / sizeof(DWORD) + 1);
    error = ::GetExtendedTcpTable(storage.data(), &size, FALSE, family,
                                  TCP_TABLE_OWNER_PID_LISTENER, 0);
  } while (error == ERROR_INSUFFICIENT_BUFFER);
  if (error != NO_ERROR) return;
  const auto* const table = reinterpret_cast<const Table*>(storage.data());
  for (const auto& row : std::span{&table->table[0], table->dwNumEntries}) {
    if (row.dwState != MIB_TCP_STATE_LISTEN) continue;
    const std::string address = address_text(&(row.*address_of), family == AF_INET6);
    const std::uint16_t port = ::ntohs(static_cast<u_short>(row.dwLocalPort));
    found.push_back({address, port,
                     join({std::to_string(row.dwOwningPid), address, std::to_string(port)}, " ")});
  }
}

inline std::vector<ListeningSocket> all_listeners() {
  std::vector<ListeningSocket> found;
  add_listeners<MIB_TCPTABLE_OWNER_PID>(AF_INET, &MIB_TCPROW_OWNER_PID::dwLocalAddr, found);
  add_listeners<MIB_TCP6TABLE_OWNER_PID>(AF_INET6, &MIB_TCP6ROW_OWNER_PID::ucLocalAddr, found);
  return found;
}

inline std::vector<ProcessId> holders_of(const ListeningSocket& listener) {
  const auto pid = parse_number<ProcessId>(listener.inode.substr(0, listener.inode.find(' ')));
  return pid.value_or(0) == 0 ? std::vector<ProcessId>{} : std::vector{*pid};
}

/// False for a daemon, such as the one that publishes a container's ports. That may run in the
/// user's own session, so it is the console that tells.
inline bool is_in_our_cgroup(ProcessId pid) {
  const auto id = static_cast<DWORD>(pid);
  return id == ::GetCurrentProcessId() || shares_our_console(id);
}

/// Whether a server has the address, or Windows keeps its port, as it does ranges for Hyper-V.
template <class Address>
bool is_taken(int family, const Address& address) noexcept {
  Descriptor socket;
  return open_socket(family, SOCK_STREAM, socket) == 0 &&
         ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
         (last_error() == EADDRINUSE || last_error() == EACCES);
}

/// A server on loopback does not keep the wildcard address from being bound.
inline bool is_taken_on_loopback(std::uint16_t port) noexcept {
  sockaddr_in v4{};
  v4.sin_family = AF_INET;
  v4.sin_port = ::htons(port);
  v4.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
  sockaddr_in6 v6{};
  v6.sin6_family = AF_INET6;
  v6.sin6_port = v4.sin_port;
  v6.sin6_addr.s6_addr[15] = 1;
  return is_taken(AF_INET, v4) || is_taken(AF_INET6, v6);
}

/// Claims a TCP port among probekit's programs, until `claim` is closed. Gives 0 or an errno. The
/// claim is a named event.
inline int claim_port(std::uint16_t port, PortClaim& claim) {
  const std::wstring name = L"Global\\probekit-port-" + std::to_wstring(port);
  ::SetLastError(0);
  const HANDLE event = ::CreateEventW(nullptr, TRUE, FALSE, name.c_str());
  const DWORD error = ::GetLastError();
  claim.reset(event);
  // Another user's event cannot be opened.
  if (error == ERROR_ALREADY_EXISTS || error == ERROR_ACCESS_DENIED) return EADDRINUSE;
  if (!claim) return errno_of(error);
  return is_taken_on_loopback(port) ? EADDRINUSE : 0;
}

}  // namespace probekit::detail
