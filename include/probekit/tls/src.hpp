#pragma once

// The definitions of the tls component. With PROBEKIT_SEPARATE_COMPILATION, include this in one
// source file of the program, and likewise the src.hpp of each component before it.

#include <probekit/detail/tls/tls.ipp>
