#pragma once

#include <fcntl.h>
#include <io.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include <probekit/detail/os/windows/errors.hpp>
#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/detail/os/windows/text.hpp>

namespace probekit::detail {

/// What parts the folders in a variable such as `SSL_CERT_DIR`.
inline constexpr char folder_list_separator = ';';

/// MSVC's `path` would take the text to be in the local code page. A `file:///C:/name` URL leaves
/// a slash before the drive, which no path has.
inline std::filesystem::path to_path(std::string_view text) {
  if (text.size() > 3 && text[0] == '/' && text[2] == ':' && text[3] == '/') text.remove_prefix(1);
  return widen(text);
}

inline std::string path_text(const std::filesystem::path& path) { return narrow(path.native()); }

/// Null on failure, and `errno` says why. Others may still write, replace or delete the file.
inline std::FILE* open_to_read(const std::filesystem::path& path) noexcept {
  Handle file{::CreateFileW(path.c_str(), GENERIC_READ,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, 0, nullptr)};
  if (!file) {
    const int error = last_error();
    const DWORD kind = ::GetFileAttributesW(path.c_str());
    const bool is_folder =
        kind != INVALID_FILE_ATTRIBUTES && (kind & FILE_ATTRIBUTE_DIRECTORY) != 0;
    errno = is_folder ? EISDIR : (error & other_error) != 0 ? EIO : error;
    return nullptr;
  }
  const int number = ::_open_osfhandle(reinterpret_cast<std::intptr_t>(file.get()), _O_RDONLY);
  if (number < 0) return nullptr;
  file.release();
  std::FILE* const stream = ::_fdopen(number, "rb");
  if (stream == nullptr) ::_close(number);
  return stream;
}

/// A variable of ours; empty if it is not set.
inline std::string own_variable(const char* name) {
  const std::wstring wide_name = widen(name);
  std::wstring value(::GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  const DWORD size =
      ::GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size()));
  return narrow(std::wstring_view{value}.substr(0, size));
}

}  // namespace probekit::detail
