#pragma once

// Above this folder an error is an errno, so that one set of rules says whose fault it is.

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/os/windows/text.hpp>
#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

struct KnownError {
  DWORD code = 0;
  int number = 0;
  /// In the first row of an errno that the C library has no words for, or others than Linux's.
  std::string_view text{};
};

/// Winsock's calls give WSA codes, and its completions the others.
inline constexpr auto known_errors = std::to_array<KnownError>({
    {WSAECONNREFUSED, ECONNREFUSED, "connection refused"},
    {ERROR_CONNECTION_REFUSED, ECONNREFUSED},
    {ERROR_PORT_UNREACHABLE, ECONNREFUSED},
    {WSAECONNRESET, ECONNRESET, "connection reset by peer"},
    {WSAENETRESET, ECONNRESET},
    {ERROR_NETNAME_DELETED, ECONNRESET},
    {WSAECONNABORTED, ECONNABORTED, "software caused connection abort"},
    {ERROR_CONNECTION_ABORTED, ECONNABORTED},
    {WSAETIMEDOUT, ETIMEDOUT, "connection timed out"},
    {ERROR_SEM_TIMEOUT, ETIMEDOUT},
    {WSAENETUNREACH, ENETUNREACH, "network is unreachable"},
    {ERROR_NETWORK_UNREACHABLE, ENETUNREACH},
    {WSAEHOSTUNREACH, EHOSTUNREACH, "no route to host"},
    {ERROR_HOST_UNREACHABLE, EHOSTUNREACH},
    {WSAENETDOWN, ENETDOWN, "network is down"},
    {WSAEADDRINUSE, EADDRINUSE, "address already in use"},
    {ERROR_ADDRESS_ALREADY_ASSOCIATED, EADDRINUSE},
    {WSAEADDRNOTAVAIL, EADDRNOTAVAIL, "cannot assign requested address"},
    {WSAEAFNOSUPPORT, EAFNOSUPPORT, "address family not supported by protocol"},
    {WSAENOTCONN, ENOTCONN, "transport endpoint is not connected"},
    {WSAEISCONN, EISCONN, "transport endpoint is already connected"},
    {WSAEMSGSIZE, EMSGSIZE, "message too long"},
    {WSAENOBUFS, ENOBUFS, "no buffer space available"},
    {ERROR_NO_SYSTEM_RESOURCES, ENOBUFS},
    {ERROR_NONPAGED_SYSTEM_RESOURCES, ENOBUFS},
    {ERROR_NOT_ENOUGH_QUOTA, ENOBUFS},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM, "cannot allocate memory"},
    {ERROR_OUTOFMEMORY, ENOMEM},
    {ERROR_COMMITMENT_LIMIT, ENOMEM},
    {ERROR_OPERATION_ABORTED, ECANCELED, "operation canceled"},
    {WSAEWOULDBLOCK, EAGAIN},
    {ERROR_MAX_THRDS_REACHED, EAGAIN},
    {ERROR_NO_PROC_SLOTS, EAGAIN},
    {WSAEMFILE, EMFILE},
    {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
    {WSAESHUTDOWN, EPIPE},
    {ERROR_BROKEN_PIPE, EPIPE},
    {WSAEACCES, EACCES},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_SHARING_VIOLATION, EACCES},
    {ERROR_LOCK_VIOLATION, EACCES},
    {WSAEINVAL, EINVAL},
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_NAME, ENOENT},
    {ERROR_DIRECTORY, ENOTDIR},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC},
    {ERROR_DISK_FULL, ENOSPC},
});

/// Marks a code of Windows' that no errno stands for. Windows leaves this bit to applications.
inline constexpr int other_error = 1 << 29;

constexpr int errno_of(DWORD code) noexcept {
  for (const KnownError& known : known_errors) {
    if (known.code == code) return known.number;
  }
  return code == 0 ? 0 : static_cast<int>(code) | other_error;
}

/// Why the last call on this thread failed, Winsock's too.
inline int last_error() noexcept { return errno_of(::GetLastError()); }

/// True for an errno that says our own machine ran out of something.
constexpr bool is_shortage(int error) noexcept {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM ||
         error == ENOSPC || error == EAGAIN;
}

inline std::string windows_error_text(DWORD code) {
  std::array<wchar_t, 512> wide{};
  const DWORD size = ::FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, wide.data(), static_cast<DWORD>(wide.size()), nullptr);
  std::string text = narrow({wide.data(), size});
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return text.empty() ? "error " + std::to_string(code) : text;
}

/// An errno in words, in lower case as the kubelet has them.
inline std::string error_text(int error) {
  for (const KnownError& known : known_errors) {
    if (known.number == error && !known.text.empty()) return std::string{known.text};
  }
  std::string text = (error & other_error) != 0
                         ? windows_error_text(static_cast<DWORD>(error & ~other_error))
                         : std::generic_category().message(error);
  if (!text.empty()) text.front() = to_lower(text.front());
  return text;
}

}  // namespace probekit::detail
