#pragma once

// The one header that includes <windows.h>. It does so as Asio does, whichever comes first.

#if !defined(WIN32_LEAN_AND_MEAN)
#define WIN32_LEAN_AND_MEAN
#endif
#if !defined(NOMINMAX)
#define NOMINMAX
#endif

// clang-format off: the order matters
#include <winsock2.h>
#include <ws2tcpip.h>
#include <windows.h>
// clang-format on
