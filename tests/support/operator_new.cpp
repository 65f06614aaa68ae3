#include "operator_new.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace support::heap {
namespace {

std::atomic<std::size_t> in_use{0};
thread_local int successes_left = 0;
thread_local int failures_left = 0;
thread_local bool reaches_asio = false;

void* allocate(std::size_t size) noexcept {
  void* const block = std::malloc(size == 0 ? 1 : size);
  in_use.fetch_add(malloc_usable_size(block), std::memory_order_relaxed);
  return block;
}

bool must_fail() noexcept {
  if (failures_left == 0 || --successes_left >= 0) return false;
  --failures_left;
  return true;
}

[[maybe_unused]] void* allocate_or_throw(std::size_t size) {
  if (must_fail()) throw std::bad_alloc{};
  void* const block = allocate(size);
  if (block == nullptr) throw std::bad_alloc{};
  return block;
}

[[maybe_unused]] void deallocate(void* block) noexcept {
  in_use.fetch_sub(malloc_usable_size(block), std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

std::size_t bytes_in_use() { return in_use; }

Shortage::Shortage(int successes, int failures, Reach reach) {
  reaches_asio = reach == Reach::all;
  successes_left = successes;
  failures_left = failures;
}

Shortage::~Shortage() { failures_left = 0; }

bool Shortage::is_over() const { return failures_left == 0; }

}  // namespace support::heap

// Asio takes the memory for its operations from aligned_alloc.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming): the linker's --wrap names them
extern "C" void* __real_aligned_alloc(std::size_t alignment, std::size_t size);
extern "C" void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return support::heap::reaches_asio && support::heap::must_fail()
             ? nullptr
             : __real_aligned_alloc(alignment, size);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming)

// ThreadSanitizer's runtime insists on its own. The tests that need ours fail there, and are not
// among the `[threads]` tests that it is for.
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define PROBEKIT_FOREIGN_NEW
#endif
#endif

#if !defined(PROBEKIT_FOREIGN_NEW)
void* operator new(std::size_t size) { return support::heap::allocate_or_throw(size); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return support::heap::allocate(size);
}
void operator delete(void* block) noexcept { support::heap::deallocate(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept {
  support::heap::deallocate(block);
}
#endif
