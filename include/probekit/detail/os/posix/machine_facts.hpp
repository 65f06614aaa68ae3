#pragma once

#include <unistd.h>

#include <array>
#include <cstddef>
#include <string>

namespace probekit::detail {

inline std::string host_name() {
  constexpr std::size_t longest = 255;
  std::array<char, longest + 1> name{};
  return ::gethostname(name.data(), longest) == 0 ? name.data() : "";
}

inline std::string processor_count() {
  const long count = ::sysconf(_SC_NPROCESSORS_ONLN);
  return count > 0 ? std::to_string(count) : "";
}

inline std::string memory_size() {
  const long long pages = ::sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? std::to_string(pages * ::sysconf(_SC_PAGESIZE)) : "";
}

}  // namespace probekit::detail
