#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "support/real_servers.hpp"

namespace support {
namespace {

/// Where Debian's packages put programs under `root`, each folder followed by a colon.
std::string server_folders(const std::string& root) {
  std::string folders = root + "/usr/bin:" + root + "/usr/sbin:";
  std::error_code absent;
  for (const auto& version :
       std::filesystem::directory_iterator{root + "/usr/lib/postgresql", absent}) {
    folders += version.path().string() + "/bin:";
  }
  return folders;
}

}  // namespace

std::string program_path(const std::string& name) {
  const char* const path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
  // Servers are often in folders that only root has on PATH, or nobody has.
  std::istringstream folders{server_folders(PROBEKIT_SERVERS_DIR) + (path != nullptr ? path : "") +
                             ':' + server_folders("")};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto program = std::filesystem::path{folder} / name;
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  throw std::runtime_error{name + " is not in " PROBEKIT_SERVERS_DIR
                                  " or on PATH; run `cmake/setup tests`"};
}

}  // namespace support
