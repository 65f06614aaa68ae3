// The part of system.hpp that is about standard output and standard error.

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <future>
#include <thread>
#include <utility>

#include "../system.hpp"
#include "text.hpp"

namespace agent {
namespace {

HANDLE handle_of(int descriptor) {
  return ::GetStdHandle(descriptor == standard_output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

int write_error() {
  const DWORD error = ::GetLastError();
  if (error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA || error == ERROR_PIPE_NOT_CONNECTED) {
    return EPIPE;
  }
  return error == ERROR_DISK_FULL ? ENOSPC : EIO;
}

/// A console gets UTF-16, so that its code page, which others share, need not be changed.
int write_blocking(HANDLE handle, std::string_view bytes) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) return 0;
  DWORD count = 0;
  if (DWORD mode = 0; ::GetConsoleMode(handle, &mode) != FALSE) {
    const std::wstring wide = to_utf16(bytes);
    const auto size = static_cast<DWORD>(wide.size());
    return ::WriteConsoleW(handle, wide.data(), size, &count, nullptr) != FALSE ? 0 : write_error();
  }
  for (; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(bytes.size());
    if (::WriteFile(handle, bytes.data(), size, &count, nullptr) == FALSE) return write_error();
  }
  return 0;
}

/// A write that `await_room` has begun on a thread, and `write_all` has yet to ask about.
struct EarlyWrite {
  std::string piece;
  std::future<int> error;
};

EarlyWrite& early_write(int descriptor) {
  static std::array<EarlyWrite, 2> writes;
  return writes[descriptor == standard_output ? 0 : 1];
}

}  // namespace

std::size_t character_width(char32_t code) {
  // Windows has no `wcwidth`. These are the main blocks of East Asian characters and of emoji.
  constexpr auto wide = std::to_array<std::pair<char32_t, char32_t>>({{0x1100, 0x115F},
                                                                      {0x2E80, 0xA4CF},
                                                                      {0xAC00, 0xD7A3},
                                                                      {0xF900, 0xFAFF},
                                                                      {0xFE30, 0xFE6F},
                                                                      {0xFF00, 0xFF60},
                                                                      {0xFFE0, 0xFFE6},
                                                                      {0x1F300, 0x1FAFF},
                                                                      {0x20000, 0x3FFFD}});
  const auto unit = static_cast<wchar_t>(code);
  WORD kind = 0;
  if (unit == code) ::GetStringTypeW(CT_CTYPE3, &unit, 1, &kind);
  if ((kind & C3_NONSPACING) != 0 && (kind & C3_ALPHA) == 0) return 0;
  const auto holds = [code](const auto& block) {
    return block.first <= code && code <= block.second;
  };
  return std::any_of(wide.begin(), wide.end(), holds) ? 2 : 1;
}

bool open_terminal(int descriptor) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle_of(descriptor), &mode) != FALSE &&
         ::SetConsoleMode(handle_of(descriptor), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) !=
             FALSE;
}

Window window_of(int descriptor) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleScreenBufferInfo(handle_of(descriptor), &screen) == FALSE) return {};
  return {.rows = static_cast<std::size_t>(screen.srWindow.Bottom - screen.srWindow.Top + 1),
          .columns = static_cast<std::size_t>(screen.srWindow.Right - screen.srWindow.Left + 1)};
}

// A console shows what is typed only while somebody reads it.
bool set_terminal_echo(int /*descriptor*/, bool /*on*/) { return false; }

// Text is not cut, since half a character cannot be made UTF-16.
std::size_t largest_piece() { return std::size_t{1} << 30U; }

// Neither a pipe nor a console tells whether it has room, and a console has none while text in it
// is being selected.
bool await_room(int descriptor, std::string_view piece, int patience_ms) {
  constexpr int time_to_write_ms = 20;
  const HANDLE handle = handle_of(descriptor);
  if (::GetFileType(handle) == FILE_TYPE_DISK) return true;
  EarlyWrite& write = early_write(descriptor);
  if (!write.error.valid()) {
    std::packaged_task<int()> task{
        [handle, bytes = std::string{piece}] { return write_blocking(handle, bytes); }};
    write = {std::string{piece}, task.get_future()};
    std::thread{std::move(task)}.detach();
    if (patience_ms == 0) patience_ms = time_to_write_ms;
  }
  if (patience_ms < 0) write.error.wait();
  return write.error.wait_for(std::chrono::milliseconds{patience_ms}) == std::future_status::ready;
}

int write_all(int descriptor, std::string_view bytes) {
  if (EarlyWrite& write = early_write(descriptor); write.error.valid()) {
    const int error = write.error.get();
    if (error != 0 || write.piece == bytes) return error;
  }
  return write_blocking(handle_of(descriptor), bytes);
}

}  // namespace agent
