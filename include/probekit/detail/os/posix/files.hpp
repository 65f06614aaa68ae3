#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

namespace probekit::detail {

/// What parts the folders in a variable such as `SSL_CERT_DIR`.
inline constexpr char folder_list_separator = ':';

inline std::filesystem::path to_path(std::string_view text) { return text; }

inline std::string path_text(const std::filesystem::path& path) { return path.string(); }

/// Null on failure, and `errno` says why. No child inherits it.
inline std::FILE* open_to_read(const std::filesystem::path& path) noexcept {
  return std::fopen(path.c_str(), "rbe");
}

/// A variable of ours; empty if it is not set.
inline std::string own_variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(*-mt-unsafe): we never write to it
  return value != nullptr ? value : "";
}

}  // namespace probekit::detail
