#pragma once

#include <array>
#include <string>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/os/windows/text.hpp>

namespace probekit::detail {

inline std::string host_name() {
  std::array<wchar_t, 256> name{};
  auto size = static_cast<DWORD>(name.size());
  const BOOL known = ::GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.data(), &size);
  return known != FALSE ? narrow({name.data(), size}) : "";
}

inline std::string processor_count() {
  const DWORD count = ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return count > 0 ? std::to_string(count) : "";
}

inline std::string memory_size() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  return ::GlobalMemoryStatusEx(&status) != FALSE ? std::to_string(status.ullTotalPhys) : "";
}

}  // namespace probekit::detail
