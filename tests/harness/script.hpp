#pragma once

#include <string>
#include <vector>

#include <probekit/expand.hpp>

/// The command for a shell script, whose every `$` is the shell's.
inline std::vector<std::string> script(const std::string& text) {
  return {"sh", "-c", probekit::escape(text)};
}
