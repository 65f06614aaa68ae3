#pragma once

// nghttp2's header, and one name for each call that 1.60 replaced. A host that defines
// NGHTTP2_NO_SSIZE_T hides the older ones.

// MSVC has no ssize_t.
#if defined(_MSC_VER) && !defined(NGHTTP2_NO_SSIZE_T)
#define NGHTTP2_NO_SSIZE_T
#endif

#include <nghttp2/nghttp2.h>

namespace probekit::detail::h2 {

#if NGHTTP2_VERSION_NUM >= 0x013c00
using SignedSize = nghttp2_ssize;
using DataProvider = nghttp2_data_provider2;
inline constexpr auto* session_mem_recv = nghttp2_session_mem_recv2;
inline constexpr auto* session_mem_send = nghttp2_session_mem_send2;
inline constexpr auto* submit_request = nghttp2_submit_request2;
#else
using SignedSize = ssize_t;
using DataProvider = nghttp2_data_provider;
inline constexpr auto* session_mem_recv = nghttp2_session_mem_recv;
inline constexpr auto* session_mem_send = nghttp2_session_mem_send;
inline constexpr auto* submit_request = nghttp2_submit_request;
#endif

}  // namespace probekit::detail::h2
