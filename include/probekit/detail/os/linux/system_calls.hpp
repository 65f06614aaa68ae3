#pragma once

// Calls that glibc 2.28 and musl neither wrap nor number. An older kernel answers ENOSYS.

#include <sys/syscall.h>

namespace probekit::detail {

#if defined(SYS_pidfd_send_signal) && defined(SYS_pidfd_open) && defined(SYS_close_range)
inline constexpr long sys_pidfd_send_signal = SYS_pidfd_send_signal;
inline constexpr long sys_pidfd_open = SYS_pidfd_open;
inline constexpr long sys_close_range = SYS_close_range;
#else
// Since Linux 5.1, a new call has the same number on x86, arm, POWER, RISC-V and s390.
inline constexpr long sys_pidfd_send_signal = 424;
inline constexpr long sys_pidfd_open = 434;
inline constexpr long sys_close_range = 436;
#endif

}  // namespace probekit::detail
