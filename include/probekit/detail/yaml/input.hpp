#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>  // users of manifest.hpp may rely on it
#include <string>
#include <system_error>
#include <utility>

#include <probekit/detail/yaml/limits.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/error.hpp>
#include <probekit/file.hpp>

namespace probekit::detail::manifest {

inline std::string input_too_large(const Options& options) {
  return "too large: the limit on a manifest's size is " + size_text(options.max_size);
}

inline Diagnostic input_error(const Options& options, std::string message) {
  return {.file = input_name(options), .message = std::move(message)};
}

inline Expected<std::string, Diagnostic> read_stream(std::istream& input, const Options& options) {
  std::string text;
  std::string chunk(std::size_t{64} << 10U, '\0');
  while (input) {
    input.read(chunk.data(), static_cast<std::streamsize>(chunk.size()));
    const auto n = static_cast<std::size_t>(input.gcount());
    if (n > options.max_size - text.size()) return input_error(options, input_too_large(options));
    text.append(chunk, 0, n);
  }
  if (input.bad() || !input.eof()) return input_error(options, "cannot read the input");
  return text;
}

inline Expected<std::string, Diagnostic> read_file(const std::filesystem::path& path,
                                                   const Options& options) {
  auto bytes = probekit::read_file(path, options.max_size);
  if (bytes) return std::move(*bytes);
  if (bytes.error() == std::errc::is_a_directory) {
    return input_error(options, "cannot read a directory; name a file in it");
  }
  return input_error(options, bytes.error() == std::errc::file_too_large
                                  ? input_too_large(options)
                                  : "cannot open: " + bytes.error().message());
}

}  // namespace probekit::detail::manifest
