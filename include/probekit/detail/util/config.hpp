#pragma once

// With PROBEKIT_SEPARATE_COMPILATION a public header only declares what it marks PROBEKIT_DECL, and
// its component's src.hpp defines that once. Otherwise the header ends by including the
// definitions.

// NOLINTBEGIN(cppcoreguidelines-macro-usage): only a macro can stand for a keyword
#if defined(PROBEKIT_SEPARATE_COMPILATION)
#define PROBEKIT_DECL
#else
#define PROBEKIT_HEADER_ONLY
#define PROBEKIT_DECL inline
#endif

#if defined(__GNUC__)
#define PROBEKIT_NOINLINE [[gnu::noinline]]
#define PROBEKIT_ALWAYS_INLINE [[gnu::always_inline]]
#else
#define PROBEKIT_NOINLINE
#define PROBEKIT_ALWAYS_INLINE
#endif
// NOLINTEND(cppcoreguidelines-macro-usage)
