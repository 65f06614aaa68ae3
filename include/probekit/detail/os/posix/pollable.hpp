#pragma once

#include <optional>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A descriptor that can be waited for. The reactor learns of it only at the first wait, which a
/// probe of a quick local target often never needs.
class Pollable {
 public:
  using Event = asio::posix::stream_descriptor::wait_type;
  static constexpr Event readable = asio::posix::stream_descriptor::wait_read;
  static constexpr Event writable = asio::posix::stream_descriptor::wait_write;
  static constexpr Event connected = writable;
  static constexpr Event has_client = readable;

  Pollable() = default;
  explicit Pollable(Descriptor descriptor) noexcept : unwatched_(std::move(descriptor)) {}

  Pollable(const Pollable&) = delete;
  Pollable& operator=(const Pollable&) = delete;
  ~Pollable() = default;

  explicit operator bool() const noexcept { return unwatched_ || watched_; }

  bool is_watched() const noexcept { return watched_.has_value(); }

  int get() noexcept { return watched_ ? watched_->native_handle() : unwatched_.get(); }

  /// Calls `ready` when the event may have come. Closing ends the wait in silence, unless that
  /// call is queued already, so `ready` must check; nor may its reads block. Gives 0, or the errno
  /// that kept it from waiting.
  int wait(const Executor& executor, Event event, Callback<> ready) {
    if (!watched_) {
      AsioErrorCode error;
      watched_.emplace(executor).assign(unwatched_.get(), error);
      if (error) {
        watched_.reset();
        return error.value();
      }
      unwatched_.release();
    }
    watched_->async_wait(event, [ready = std::move(ready)](AsioErrorCode error) {
      if (error != asio::error::operation_aborted) ready();
    });
    return 0;
  }

  /// Ends the waits as closing does.
  void cancel() {
    AsioErrorCode ignored;
    if (watched_) watched_->cancel(ignored);
  }

  Descriptor release() {
    Descriptor released{watched_ ? watched_->release() : unwatched_.release()};
    close();
    return released;
  }

  void reset(Descriptor descriptor) noexcept {
    watched_.reset();
    unwatched_ = std::move(descriptor);
  }

  void close() noexcept { reset({}); }

 private:
  Descriptor unwatched_;
  std::optional<asio::posix::stream_descriptor> watched_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
