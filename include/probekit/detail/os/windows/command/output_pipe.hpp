#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/detail/os/windows/thread.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Our end of a pipe that a command writes to. A wait takes no bytes out of it, so at the command's
/// exit all that it wrote can be read at once.
class OutputPipe {
 public:
  /// Gives 0 or Windows' error. The pipe has a name, since only such a one can be overlapped.
  DWORD open(const Executor& executor, Handle& write_end) {
    constexpr DWORD capacity = 65'536;
    std::random_device random;
    const std::wstring name = LR"(\\.\pipe\probekit-)" + std::to_wstring(::GetCurrentProcessId()) +
                              L"-" + std::to_wstring(random()) + L"-" + std::to_wstring(random());
    const HANDLE event = ::CreateEventW(nullptr, TRUE, FALSE, nullptr);
    if (event == nullptr) return ::GetLastError();
    has_read_ = Handle{event};
    const HANDLE ours = ::CreateNamedPipeW(
        name.c_str(), PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, capacity, capacity, 0, nullptr);
    if (ours == INVALID_HANDLE_VALUE) return ::GetLastError();
    Handle read_end{ours};
    const HANDLE theirs = ::CreateFileW(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0,
                                        nullptr, OPEN_EXISTING, 0, nullptr);
    if (theirs == INVALID_HANDLE_VALUE) return ::GetLastError();
    write_end = Handle{theirs};
    AsioErrorCode error;
    pipe_.emplace(executor).assign(ours, error);
    error ? pipe_.reset() : static_cast<void>(read_end.release());
    return static_cast<DWORD>(error.value());
  }

  explicit operator bool() const noexcept { return pipe_.has_value(); }

  /// Calls `ready` when there may be bytes, or the pipe has been closed at either end.
  void wait(Callback<> ready) {
    // Asio's own read of no bytes would complete at once.
    asio::windows::overlapped_ptr read{
        pipe_->get_executor(), [ready = std::move(ready)](AsioErrorCode, std::size_t) { ready(); }};
    const bool done = ::ReadFile(pipe_->native_handle(), &unused_, 0, nullptr, read.get()) != FALSE;
    const DWORD error = done ? 0 : ::GetLastError();
    if (done || error == ERROR_IO_PENDING) {
      read.release();
    } else {
      read.complete({static_cast<int>(error), asio::error::get_system_category()}, 0);
    }
  }

  /// Nothing once it is empty and has no writer.
  std::optional<std::size_t> bytes_waiting() noexcept {
    DWORD waiting = 0;
    if (::PeekNamedPipe(pipe_->native_handle(), nullptr, 0, nullptr, &waiting, nullptr) == FALSE) {
      return std::nullopt;
    }
    return waiting;
  }

  /// It blocks unless bytes are waiting. 0 on failure.
  std::size_t read_some(std::span<char> buffer) noexcept {
    return read_from(pipe_->native_handle(), has_read_.get(), buffer).value_or(0);
  }

  /// Has a thread keep it empty for as long as a hook's daemon writes to it.
  void discard_until_closed() {
    const HANDLE self = ::GetCurrentProcess();
    HANDLE copy = nullptr;
    ::CancelIoEx(pipe_->native_handle(), nullptr);
    if (::DuplicateHandle(self, pipe_->native_handle(), self, &copy, 0, FALSE,
                          DUPLICATE_SAME_ACCESS) == FALSE) {
      return;
    }
    run_detached([pipe = Handle{copy}, event = std::move(has_read_)] {
      std::array<char, 4096> buffer{};
      while (read_from(pipe.get(), event.get(), buffer)) {
      }
    });
  }

  void close() noexcept {
    pipe_.reset();
    has_read_ = {};
  }

 private:
  static std::optional<std::size_t> read_from(HANDLE pipe, HANDLE event,
                                              std::span<char> buffer) noexcept {
    OVERLAPPED read{};
    // The lowest bit keeps the completion from going to Asio's port.
    read.hEvent = reinterpret_cast<HANDLE>(reinterpret_cast<std::uintptr_t>(event) | 1U);
    const auto size = static_cast<DWORD>(buffer.size());
    DWORD count = 0;
    if ((::ReadFile(pipe, buffer.data(), size, nullptr, &read) == FALSE &&
         ::GetLastError() != ERROR_IO_PENDING) ||
        ::GetOverlappedResult(pipe, &read, &count, TRUE) == FALSE) {
      return std::nullopt;
    }
    return count;
  }

  std::optional<asio::windows::stream_handle> pipe_;
  Handle has_read_;
  char unused_ = 0;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
