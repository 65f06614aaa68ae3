// Prints its arguments as the C library gave them, in UTF-8, each followed by a NUL.

#include <cstdio>
#include <cstring>
#include <string>

#if defined(_WIN32)

#include <fcntl.h>
#include <io.h>
#include <windows.h>

int wmain(int argc, wchar_t** argv) {
  ::_setmode(::_fileno(stdout), _O_BINARY);
  std::string text(100'000, '\0');
  for (int i = 1; i < argc; ++i) {
    const int size = ::WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, text.data(),
                                           static_cast<int>(text.size()), nullptr, nullptr);
    std::fwrite(text.data(), 1, static_cast<std::size_t>(size), stdout);
  }
  return 0;
}

#else

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) std::fwrite(argv[i], 1, std::strlen(argv[i]) + 1, stdout);
}

#endif
