#pragma once

// The definitions of the manifest component. With PROBEKIT_SEPARATE_COMPILATION, include this in
// one source file of the program, and likewise the src.hpp of each component before it.

#include <probekit/detail/lint/lint.ipp>
#include <probekit/detail/manifest/manifest.ipp>
#include <probekit/detail/manifest/manifest_pod.ipp>
