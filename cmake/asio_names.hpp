#pragma once

// probekit's own programs are written with standalone Asio's names. Development.cmake includes this
// in each of their files to build them on Boost.Asio. The library does not rely on it.

#include <boost/asio/version.hpp>
#include <boost/system/error_code.hpp>
#include <boost/system/system_error.hpp>

#define ASIO_VERSION BOOST_ASIO_VERSION

namespace boost::asio {}

namespace asio {
using namespace boost::asio;
using boost::system::error_category;
using boost::system::error_code;
using boost::system::system_category;
using boost::system::system_error;
}  // namespace asio
