#pragma once

// `exec` says "no such file or directory" also of a program that exists, if what runs it does not.

#include <array>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/util/line_ends.hpp>
#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

/// What `program` lacks, after `exec` has not found something. None if it cannot be read.
inline std::optional<std::string> missing_interpreter(const std::string& program) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(program.c_str(), "rbe"),
                                                             &std::fclose};
  if (!file) return std::nullopt;
  std::array<char, 256> start{};  // as much as Linux reads
  std::string_view line{start.data(), std::fread(start.data(), 1, start.size(), file.get())};
  if (!line.starts_with("#!")) {
    return "its dynamic loader was not found; it may be built for another C library or processor";
  }
  line = line.substr(2, line.find('\n') - 2);
  while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
  const std::string_view interpreter = line.substr(0, line.find_first_of(" \t"));
  const std::string cause = "its interpreter " + quote(interpreter) + " was not found";
  return interpreter.find('\r') == std::string_view::npos ? cause
                                                          : concat({cause, ": ", crlf_advice});
}

}  // namespace probekit::detail
