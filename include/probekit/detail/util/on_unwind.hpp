#pragma once

#include <concepts>

namespace probekit::detail {

/// Calls `body`. If that throws, calls `repair` before the exception goes on its way.
template <std::invocable Body, std::invocable Repair>
void on_unwind(Body body, [[maybe_unused]] Repair repair) {
#if defined(__cpp_exceptions)
  try {
    body();
  } catch (...) {
    repair();
    throw;
  }
#else
  body();
#endif
}

}  // namespace probekit::detail
