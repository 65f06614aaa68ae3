#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include <probekit/detail/os/files.hpp>
#include <probekit/detail/util/unicode.hpp>
#include <probekit/error.hpp>

namespace probekit {

/// All the bytes of a file or pipe. It blocks. Past `max_size` the error is `file_too_large`.
[[nodiscard]] inline Expected<std::string, std::error_code> read_file(
    const std::filesystem::path& path, std::size_t max_size) {
  const auto too_large = std::make_error_code(std::errc::file_too_large);
  std::error_code no_size;  // as for a pipe, which is limited as it is read
  const auto size = std::filesystem::file_size(path, no_size);
  if (!no_size && size > max_size) return too_large;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{detail::open_to_read(path),
                                                             &std::fclose};
  if (!file) return std::error_code{errno, std::generic_category()};
  // Unbuffered and in one piece, so that a private key leaves no copy behind.
  std::setvbuf(file.get(), nullptr, _IONBF, 0);
  std::string bytes;
  for (auto piece = no_size ? 1 : static_cast<std::size_t>(size) + 1;; piece = 65'536) {
    const std::size_t start = bytes.size();
    bytes.resize(start + piece);
    bytes.resize(start + std::fread(&bytes[start], 1, piece, file.get()));
    if (std::ferror(file.get()) != 0) return std::error_code{errno, std::generic_category()};
    if (bytes.size() > max_size) return too_large;
    if (std::feof(file.get()) != 0) return bytes;
  }
}

/// Where UTF-16 text holds half a character.
struct DecodeError {
  /// The line, counted from 1.
  std::size_t line = 0;
};

/// A text file's bytes as UTF-8. They are UTF-16 if the first two are a byte-order mark, or if one
/// of the two is zero. Any others are returned as they are. A byte-order mark becomes U+FEFF.
[[nodiscard]] inline Expected<std::string, DecodeError> decode_text(std::string_view bytes) {
  if (!detail::is_utf16(bytes)) return std::string{bytes};
  const std::size_t high = bytes[0] == '\0' || bytes.starts_with("\xFE\xFF") ? 0 : 1;
  const auto byte = [bytes](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  std::u16string units(bytes.size() / 2, u'\0');
  for (std::size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<char16_t>(byte(2 * i + high) << 8U | byte(2 * i + 1 - high));
  }
  std::string text;
  if (detail::append_utf8(text, units) && bytes.size() % 2 == 0) return text;
  const char line_end = units.find(u'\n') == std::u16string::npos ? '\r' : '\n';
  return DecodeError{static_cast<std::size_t>(std::count(text.begin(), text.end(), line_end)) + 1};
}

}  // namespace probekit
