#pragma once

// Whatever depends on Asio is declared in this inline namespace, so that one program can use both
// Asios. It is always the innermost namespace: a second `detail` would be ambiguous. This header is
// apart from asio.hpp for those that need the name, but not Asio itself.

// NOLINTBEGIN(cppcoreguidelines-macro-usage): only a macro can name a namespace
#if defined(PROBEKIT_USE_BOOST_ASIO)
#define PROBEKIT_ASIO_NAMESPACE boost_asio
#else
#define PROBEKIT_ASIO_NAMESPACE standalone_asio
#endif
// NOLINTEND(cppcoreguidelines-macro-usage)
