#include "support/resources.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <sstream>
#include <thread>

#include "support/eventually.hpp"
#include "support/files.hpp"

namespace support {
namespace {

std::vector<int> numbered_entries(const char* directory) {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator{directory}) {
    int number = 0;
    if (std::istringstream{entry.path().filename()} >> number) numbers.push_back(number);
  }
  return numbers;
}

struct ProcessStatus {
  char state = 0;
  pid_t parent = 0;
};

std::optional<ProcessStatus> process_status(pid_t pid) {
  const std::string line = read_file("/proc/" + std::to_string(pid) + "/stat");
  ProcessStatus status;
  // The fields follow the program's name, which is in brackets and may itself hold some.
  if (std::istringstream{line.substr(line.rfind(')') + 1)} >> status.state >> status.parent) {
    return status;
  }
  return std::nullopt;
}

}  // namespace

Resources Resources::now() {
  // The listing of descriptors includes the one that reads it.
  Resources held{.descriptors = static_cast<int>(numbered_entries("/proc/self/fd").size()) - 1,
                 .threads = static_cast<int>(numbered_entries("/proc/self/task").size())};
  for (const pid_t pid : numbered_entries("/proc")) {
    const auto status = process_status(pid);
    if (!status || status->parent != ::getpid()) continue;
    ++held.children;
    if (status->state == 'Z') ++held.zombies;
  }
  return held;
}

std::ostream& operator<<(std::ostream& out, const Resources& resources) {
  return out << resources.descriptors << " descriptors, " << resources.threads << " threads, "
             << resources.children << " children (" << resources.zombies << " zombies)";
}

Resources LeakCheck::baseline() {
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
  // ThreadSanitizer starts a thread of its own along with the program's first.
  std::thread{[] {}}.join();
#endif
#endif
  return Resources::now();
}

std::string LeakCheck::found() const {
  Resources after;
  const bool settled = eventually([&] {
    after = Resources::now();
    return after.descriptors <= before_.descriptors && after.threads <= before_.threads &&
           after.children <= before_.children && after.zombies <= before_.zombies;
  });
  std::ostringstream report;
  if (!settled) report << "before: " << before_ << "; after: " << after;
  return report.str();
}

bool is_running(pid_t pid) {
  const auto status = process_status(pid);
  return status && status->state != 'Z' && status->state != 'X';
}

DescriptorShortage::DescriptorShortage(int spare) {
  // A low limit leaves few descriptors to take.
  const int limit = std::ranges::max(numbered_entries("/proc/self/fd")) + 1 + spare;
  if (::getrlimit(RLIMIT_NOFILE, &original_) != 0) throw_errno("getrlimit");
  const rlimit lowered{.rlim_cur = static_cast<rlim_t>(limit), .rlim_max = original_.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &lowered) != 0) throw_errno("setrlimit");
  while (Descriptor taken{::open("/dev/null", O_RDONLY | O_CLOEXEC)}) {
    taken_.push_back(std::move(taken));
  }
  taken_.resize(taken_.size() - static_cast<std::size_t>(spare));
}

DescriptorShortage::~DescriptorShortage() { ::setrlimit(RLIMIT_NOFILE, &original_); }

}  // namespace support
