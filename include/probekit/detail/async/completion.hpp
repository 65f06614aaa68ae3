#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/on_unwind.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A completion handler, kept in memory from its associated allocator.
template <class Handler>
class StoredHandler {
 public:
  explicit StoredHandler(Handler handler) {
    Allocator allocator{asio::get_associated_allocator(handler)};
    Handler* const block = Traits::allocate(allocator, 1);
    on_unwind([&] { stored_ = std::construct_at(block, std::move(handler)); },
              [&] { Traits::deallocate(allocator, block, 1); });
  }

  StoredHandler(StoredHandler&& other) noexcept : stored_(std::exchange(other.stored_, nullptr)) {}
  StoredHandler& operator=(StoredHandler&&) = delete;

  ~StoredHandler() {
    if (stored_ != nullptr) take();
  }

  /// Frees the memory while the handler, which may own the allocator's arena, is still alive.
  Handler take() {
    Allocator allocator{asio::get_associated_allocator(*stored_)};
    Handler handler(std::move(*stored_));
    std::destroy_at(stored_);
    Traits::deallocate(allocator, std::exchange(stored_, nullptr), 1);
    return handler;
  }

 private:
  using Traits = typename std::allocator_traits<
      asio::associated_allocator_t<Handler>>::template rebind_traits<Handler>;
  using Allocator = typename Traits::allocator_type;

  Handler* stored_ = nullptr;
};

/// Erases a user's completion handler, keeping Asio's promises: its executor has work until the
/// end, it runs there, and first its memory is freed and its cancellation slot cleared. Call the
/// result once, from a handler on `executor` (never from the initiating call).
template <class Value, class Handler>
Callback<Value> make_completion(const Executor& executor, Handler handler) {
  auto where = asio::get_associated_executor(handler, executor);
  auto work = asio::prefer(std::move(where), asio::execution::outstanding_work_t::tracked);
  return [work = std::move(work),
          stored = StoredHandler<Handler>{std::move(handler)}](Value value) mutable {
    Handler taken = stored.take();
    const auto allocator = asio::get_associated_allocator(taken);
    auto call = [done = std::move(taken), value = std::move(value)]() mutable {
      asio::get_associated_cancellation_slot(done).clear();
      std::move(done)(std::move(value));
    };
    asio::dispatch(work, asio::bind_allocator(allocator, std::move(call)));
  };
}

/// Has a signal on `slot` run `cancel` on `executor`; the slot may be signalled from another,
/// and may outlive the context.
template <class Slot, std::invocable Cancel>
void forward_cancellation(Slot slot, const Executor& executor, Cancel cancel) {
  if (!slot.is_connected()) return;
  slot.assign(
      [weak = WeakExecutor{executor}, cancel = std::move(cancel)](asio::cancellation_type type) {
        if (type != asio::cancellation_type::none && weak.get()) asio::post(weak.get(), cancel);
      });
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
