// What the tests run in place of a shell. Its arguments are steps, which it takes in turn.

// clang-format off: the order matters
#include <winsock2.h>
#include <windows.h>
// clang-format on

#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

namespace {

using Text = const std::wstring&;

void put(HANDLE file, const std::string& bytes) {
  DWORD written = 0;
  if (!::WriteFile(file, bytes.data(), static_cast<DWORD>(bytes.size()), &written, nullptr)) {
    ::ExitProcess(98);
  }
}

void put_line(HANDLE file, Text text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(static_cast<std::size_t>(
      ::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                            static_cast<int>(bytes.size()), nullptr, nullptr)));
  put(file, bytes + '\n');
}

void say(Text text) { put_line(::GetStdHandle(STD_OUTPUT_HANDLE), text); }

void append(Text path, Text line) {
  const HANDLE file =
      ::CreateFileW(path.c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                    OPEN_ALWAYS, 0, nullptr);
  put_line(file, line);
  ::CloseHandle(file);
}

bool exists(Text path) { return ::GetFileAttributesW(path.c_str()) != INVALID_FILE_ATTRIBUTES; }

std::wstring own_path() {
  std::array<wchar_t, MAX_PATH> path{};
  ::GetModuleFileNameW(nullptr, path.data(), MAX_PATH);
  return path.data();
}

/// In a group of its own, as a daemon is.
void start(Text steps) {
  std::wstring line = L"child " + steps;
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = ::GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = ::GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION started{};
  if (!::CreateProcessW(own_path().c_str(), line.data(), nullptr, nullptr, TRUE,
                        CREATE_NEW_PROCESS_GROUP, nullptr, nullptr, &startup, &started)) {
    ::ExitProcess(97);
  }
  say(L"started " + std::to_wstring(started.dwProcessId));
}

void listen_at(Text port) {
  WSADATA data{};
  ::WSAStartup(MAKEWORD(2, 2), &data);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<u_short>(std::stoi(port)));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const SOCKET listener = ::socket(AF_INET, SOCK_STREAM, 0);
  if (::bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener, SOMAXCONN) != 0) {
    ::ExitProcess(96);
  }
}

BOOL WINAPI leave(DWORD /*event*/) { ::ExitProcess(3); }
BOOL WINAPI stay(DWORD /*event*/) { return TRUE; }

}  // namespace

int wmain(int argc, wchar_t** argv) {
  int at = 1;
  const auto next = [&]() -> std::wstring { return at < argc ? argv[at++] : L""; };
  const std::map<std::wstring, std::function<void()>> steps{
      {L"say", [&] { say(next()); }},
      {L"warn", [&] { put_line(::GetStdHandle(STD_ERROR_HANDLE), next()); }},
      {L"flood",
       [&] { put(::GetStdHandle(STD_OUTPUT_HANDLE), std::string(std::stoul(next()), 'x')); }},
      {L"exit", [&] { ::ExitProcess(static_cast<UINT>(std::stoul(next(), nullptr, 0))); }},
      {L"sleep", [] { ::Sleep(600'000); }},
      {L"pid", [] { say(L"pid " + std::to_wstring(::GetCurrentProcessId())); }},
      {L"program", [] { say(own_path()); }},
      {L"variable",
       [&] {
         const wchar_t* const value = ::_wgetenv(next().c_str());
         say(value != nullptr ? value : L"unset");
       }},
      {L"input",
       [] {
         char byte = 0;
         DWORD count = 0;
         ::ReadFile(::GetStdHandle(STD_INPUT_HANDLE), &byte, 1, &count, nullptr);
         say(L"read " + std::to_wstring(count));
       }},
      {L"set-event",
       [&] {
         ::SetEvent(reinterpret_cast<HANDLE>(static_cast<std::uintptr_t>(std::stoull(next()))));
       }},
      {L"append",
       [&] {
         const std::wstring path = next();
         append(path, next());
       }},
      {L"protect", [&] { ::SetFileAttributesW(next().c_str(), FILE_ATTRIBUTE_READONLY); }},
      {L"require",
       [&] {
         if (!exists(next())) ::ExitProcess(1);
       }},
      {L"await",
       [&] {
         for (const std::wstring path = next(); !exists(path);) ::Sleep(5);
       }},
      {L"start", [&] { start(next()); }},
      {L"listen", [&] { listen_at(next()); }},
      {L"leave-at-break", [] { ::SetConsoleCtrlHandler(leave, TRUE); }},
      {L"stay-at-break", [] { ::SetConsoleCtrlHandler(stay, TRUE); }},
  };
  while (at < argc) steps.at(next())();
  return 0;
}
