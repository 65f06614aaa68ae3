#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/posix.hpp"

namespace support {

TempDir::TempDir() : path_{std::filesystem::temp_directory_path() / "probekit-XXXXXX"} {
  if (::mkdtemp(path_.data()) == nullptr) throw_errno("mkdtemp");
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::operator/(std::string_view name) const {
  return path_ + '/' + std::string{name};
}

std::string TempDir::write(std::string_view name, std::string_view content) const {
  const std::filesystem::path file = *this / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream{file, std::ios::binary} << content << std::flush)) throw_errno(file);
  return file;
}

std::string TempDir::script(std::string_view name, std::string_view body) const {
  std::string file = write(name, "#!/bin/sh\n" + std::string{body} + '\n');
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file;
}

std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream{path, std::ios::binary}.rdbuf();
  return content.str();
}

}  // namespace support
