#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/callback.hpp>

namespace probekit::detail {

/// Erases a user's completion handler, keeping Asio's promises: its executor has work until the
/// end, it runs there, and its cancellation slot is cleared first. Call the result once, from a
/// handler on `executor` (never from the initiating call).
template <class Value, class Handler>
Callback<Value> make_completion(const Executor& executor, Handler handler) {
  auto where = asio::get_associated_executor(handler, executor);
  auto work = asio::prefer(std::move(where), asio::execution::outstanding_work_t::tracked);
  return [work = std::move(work), handler = std::move(handler)](Value value) mutable {
    asio::dispatch(work, [handler = std::move(handler), value = std::move(value)]() mutable {
      asio::get_associated_cancellation_slot(handler).clear();
      std::move(handler)(std::move(value));
    });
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

}  // namespace probekit::detail
