#pragma once

// The definitions of the http component. With PROBEKIT_SEPARATE_COMPILATION, include this in one
// source file of the program, and likewise the src.hpp of each component before it.

#include <probekit/detail/health/health_server.ipp>
#include <probekit/detail/http/http_get.ipp>
#include <probekit/detail/url/url.ipp>
