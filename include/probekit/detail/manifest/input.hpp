#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <ios>
#include <istream>
#include <string>
#include <system_error>
#include <utility>

#include <probekit/detail/manifest/limits.hpp>
#include <probekit/detail/manifest/report.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::manifest {

inline std::string input_too_large(const Options& options) {
  return "too large: the limit on a manifest's size is " + size_text(options.max_size);
}

inline Diagnostic input_error(const Options& options, std::string message) {
  return {.file = input_name(options), .message = std::move(message)};
}

inline Expected<std::string, Diagnostic> read_stream(std::istream& input, const Options& options,
                                                     std::size_t expected_size = 0) {
  std::string text;
  text.reserve(expected_size);
  std::string chunk(std::size_t{64} << 10U, '\0');
  while (input) {
    input.read(chunk.data(), static_cast<std::streamsize>(chunk.size()));
    const auto count = static_cast<std::size_t>(input.gcount());
    if (count > options.max_size - text.size()) {
      return input_error(options, input_too_large(options));
    }
    text.append(chunk, 0, count);
  }
  if (input.bad() || !input.eof()) return input_error(options, "cannot read the input");
  return text;
}

inline Expected<std::string, Diagnostic> read_file(const std::filesystem::path& path,
                                                   const Options& options) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    return input_error(options, "cannot read a directory; name a file in it");
  }
  // A pipe has no size, and is limited as it is read.
  const auto size = std::filesystem::file_size(path, error);
  if (!error && size > options.max_size) return input_error(options, input_too_large(options));
  std::ifstream file{path, std::ios::binary};
  if (!file) {
    const int cause = errno;
    return input_error(options, "cannot open: " + std::generic_category().message(cause));
  }
  return read_stream(file, options, error ? 0 : size);
}

}  // namespace probekit::detail::manifest
