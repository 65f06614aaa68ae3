// `descriptors` counts sockets alone: Windows opens other handles for itself, and keeps them.

#include "support/resources.hpp"

#include <tlhelp32.h>

#include <sstream>
#include <stdexcept>

#include "support/eventually.hpp"

namespace support {

Resources Resources::now() {
  Resources held;
  // Handles are multiples of four, and the lowest free one is given out.
  for (std::uintptr_t handle = 4, gap = 0; gap < 256; handle += 4) {
    DWORD flags = 0;
    gap = ::GetHandleInformation(reinterpret_cast<HANDLE>(handle), &flags) ? 0 : gap + 1;
    int size = sizeof flags;
    if (gap == 0 &&
        ::getsockopt(handle, SOL_SOCKET, SO_TYPE, reinterpret_cast<char*>(&flags), &size) == 0) {
      ++held.descriptors;
    }
  }
  const HANDLE snapshot = ::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 process{};
  process.dwSize = sizeof process;
  for (BOOL more = ::Process32First(snapshot, &process); more;
       more = ::Process32Next(snapshot, &process)) {
    const DWORD self = ::GetCurrentProcessId();
    if (process.th32ProcessID == self) held.threads = static_cast<int>(process.cntThreads);
    if (process.th32ParentProcessID == self) ++held.children;
  }
  ::CloseHandle(snapshot);
  return held;
}

std::ostream& operator<<(std::ostream& out, const Resources& resources) {
  return out << resources.descriptors << " sockets, " << resources.threads << " threads, "
             << resources.children << " children";
}

Resources LeakCheck::baseline() { return Resources::now(); }

std::string LeakCheck::found() const {
  Resources after;
  const bool settled = eventually([&] {
    after = Resources::now();
    return after.descriptors <= before_.descriptors && after.threads <= before_.threads &&
           after.children <= before_.children;
  });
  std::ostringstream report;
  if (!settled) report << "before: " << before_ << "; after: " << after;
  return report.str();
}

DescriptorShortage::DescriptorShortage(int /*spare*/) {
  throw std::logic_error{"Windows has no limit on descriptors to lower"};
}

DescriptorShortage::~DescriptorShortage() = default;

}  // namespace support
