// The folders have paths that mean the same to Wine and to the Linux servers that the tests start.

#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

#include "support/posix.hpp"

namespace support {
namespace {

std::filesystem::path from_utf8(const std::string& text) {
  return std::u8string{text.begin(), text.end()};
}

}  // namespace

TempDir::TempDir() {
  const char* const root = std::getenv("PROBEKIT_TEST_FOLDER");
  if (root == nullptr) throw std::runtime_error{"PROBEKIT_TEST_FOLDER is not set"};
  do {
    path_ = std::string{root} + '/' + std::to_string(std::random_device{}());
  } while (!std::filesystem::create_directory(path_));
}

// `.ci/windows` removes them all. Under Wine, `remove_all` never gets past nginx's Unix socket.
TempDir::~TempDir() = default;

std::string TempDir::operator/(std::string_view name) const {
  return path_ + '/' + std::string{name};
}

std::string TempDir::write(std::string_view name, std::string_view content) const {
  const std::filesystem::path file = from_utf8(*this / name);
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream{file, std::ios::binary} << content << std::flush)) throw_errno(*this / name);
  return *this / name;
}

std::string TempDir::script(std::string_view /*name*/, std::string_view /*body*/) const {
  throw std::logic_error{"Windows has no /bin/sh"};
}

std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream{from_utf8(path), std::ios::binary}.rdbuf();
  return content.str();
}

}  // namespace support
