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

void* allocate(std::size_t size) noexcept {
  void* const block = std::malloc(size == 0 ? 1 : size);
  in_use.fetch_add(malloc_usable_size(block), std::memory_order_relaxed);
  return block;
}

[[maybe_unused]] void* allocate_or_throw(std::size_t size) {
  if (failures_left > 0 && --successes_left < 0) {
    --failures_left;
    throw std::bad_alloc{};
  }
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

Shortage::Shortage(int successes, int failures) {
  successes_left = successes;
  failures_left = failures;
}

Shortage::~Shortage() { failures_left = 0; }

bool Shortage::is_over() const { return failures_left == 0; }

}  // namespace support::heap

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
