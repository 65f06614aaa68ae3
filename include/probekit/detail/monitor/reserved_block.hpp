#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <new>

namespace probekit::detail::monitoring {

/// Memory set aside for one Asio operation at a time, so that starting it cannot fail.
class ReservedBlock {
 public:
  void* allocate(std::size_t size) {
    if (size <= bytes_.size() && !taken_.exchange(true)) return bytes_.data();
    return ::operator new(size);
  }

  void deallocate(void* memory) noexcept {
    if (memory == bytes_.data()) {
      taken_ = false;
    } else {
      ::operator delete(memory);
    }
  }

 private:
  alignas(std::max_align_t) std::array<std::byte, 512> bytes_{};
  std::atomic<bool> taken_{false};
};

/// The allocator by which a handler gives Asio a `ReservedBlock`.
template <class T>
struct ReservedAllocator {
  using value_type = T;

  explicit ReservedAllocator(ReservedBlock* reserved) noexcept : block{reserved} {}
  template <class U>
  ReservedAllocator(const ReservedAllocator<U>& other) noexcept : block{other.block} {}

  T* allocate(std::size_t count) { return static_cast<T*>(block->allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { block->deallocate(memory); }

  friend bool operator==(const ReservedAllocator&, const ReservedAllocator&) = default;

  ReservedBlock* block;
};

}  // namespace probekit::detail::monitoring
