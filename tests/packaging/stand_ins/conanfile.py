"""Stands in for each of probekit's dependencies, so that the recipe is tested with no network.

It is exported once for each name, and hands over the system's copy of that library.
"""

import os

from conan import ConanFile
from conan.tools.files import copy

SYSTEM_LIBRARIES = {
    "openssl": ["ssl", "crypto"],
    "libnghttp2": ["nghttp2"],
    "libyaml": ["yaml"],
}


class StandIn(ConanFile):
    settings = "os", "arch"

    def package(self) -> None:
        if self.name != "llhttp":
            return
        share = os.environ["LLHTTP_PREFIX"] + "/share"
        headers = f"{share}/include/llhttp"
        copy(self, "llhttp.h", headers, f"{self.package_folder}/include")
        os.makedirs(f"{self.package_folder}/lib")
        self.run(f'cc -c -fPIC -DLLHTTP_STRICT_MODE=1 -I"{headers}" "{share}"/llhttp/*.c')
        self.run(f'ar rcs "{self.package_folder}/lib/libllhttp.a" *.o')

    def package_info(self) -> None:
        if self.name == "llhttp":
            self.cpp_info.libs = ["llhttp"]
        elif self.name == "boost":
            self.cpp_info.components["headers"].includedirs = [
                os.environ["BOOST_PREFIX"] + "/include"
            ]
            self.cpp_info.components["headers"].libdirs = []
        else:
            self.cpp_info.includedirs = []
            self.cpp_info.libdirs = []
            self.cpp_info.system_libs = SYSTEM_LIBRARIES.get(self.name, [])
