import os
import re

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy, load
from conan.tools.layout import basic_layout

required_conan_version = ">=2.0.9"

# What each component adds to those before it.
DEPENDENCIES = {
    "core": "asio/[>=1.22 <2]",
    "tls": "openssl/[>=3 <5]",
    "grpc": "libnghttp2/[>=1.52 <2]",
    "http": "llhttp/[>=8.1 <10]",
    "manifest": "libyaml/[>=0.2.5 <0.3]",
}
OPTIONAL = list(DEPENDENCIES)[1:]
BOOST = "boost/[>=1.81 <2]"
# With separate compilation, these build the libraries in the consumer's tree, with its flags.
BUILD_MODULES = ["cmake/probekitCompile.cmake", "conan/compile_components.cmake"]


class ProbekitConan(ConanFile):
    name = "probekit"
    description = "Kubernetes-style probes and lifecycle hooks for C++20"
    license = "MIT"
    topics = ("health-check", "kubernetes", "probes", "asio", "header-only")
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    options = {f"with_{component}": [True, False] for component in OPTIONAL}
    options["use_boost_asio"] = [True, False]
    options["separate_compilation"] = [True, False]
    default_options = {f"with_{component}": True for component in OPTIONAL}
    default_options["use_boost_asio"] = False
    default_options["separate_compilation"] = False
    no_copy_source = True

    @property
    def _checkout(self) -> str:
        return os.path.join(self.recipe_folder, os.pardir)

    def _wants(self, component: str) -> bool:
        return component == "core" or bool(getattr(self.options, f"with_{component}"))

    @property
    def _components(self) -> list[str]:
        return [component for component in DEPENDENCIES if self._wants(component)]

    def _uses_boost(self, component: str) -> bool:
        return component == "core" and bool(getattr(self.options, "use_boost_asio"))

    def set_version(self) -> None:
        header = load(self, os.path.join(self._checkout, "include", "probekit", "version.hpp"))
        self.version = re.findall(r'version = "(.+)"', header)[0]

    def export_sources(self) -> None:
        for pattern in ("LICENSE", "include/*", *BUILD_MODULES):
            copy(self, pattern, self._checkout, self.export_sources_folder, excludes="build")

    def layout(self) -> None:
        basic_layout(self)

    def requirements(self) -> None:
        for component in self._components:
            self.requires(BOOST if self._uses_boost(component) else DEPENDENCIES[component])

    def package_id(self) -> None:
        self.info.clear()

    def validate(self) -> None:
        if getattr(self.settings, "os") not in ("Linux", "Macos", "FreeBSD", "Windows"):
            raise ConanInvalidConfiguration("probekit supports Linux, macOS, FreeBSD and Windows")
        check_min_cppstd(self, 20)
        for earlier, later in zip(OPTIONAL, OPTIONAL[1:]):
            if self._wants(later) and not self._wants(earlier):
                raise ConanInvalidConfiguration(f"with_{later}=True needs with_{earlier}=True")

    def package(self) -> None:
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))
        for pattern in ("include/*.hpp", "include/*.ipp", *BUILD_MODULES):
            copy(self, pattern, self.source_folder, self.package_folder)

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "probekit")
        self.cpp_info.set_property("cmake_target_name", "probekit::probekit")
        self.cpp_info.set_property("pkg_config_name", "probekit")
        before: list[str] = []
        for name in self._components:
            package = DEPENDENCIES[name].split("/")[0]
            component = self.cpp_info.components[name]
            component.set_property("cmake_target_name", f"probekit::{name}")
            component.set_property("pkg_config_name", f"probekit-{name}")
            component.bindirs = []
            component.libdirs = []
            if self._uses_boost(name):
                component.requires = ["boost::headers"]
                component.defines = ["PROBEKIT_USE_BOOST_ASIO"]
            else:
                component.requires = [*before, f"{package}::{package}"]
            before = [name]
        core = self.cpp_info.components["core"]
        if getattr(self.settings, "os") == "Windows":
            core.system_libs = ["ws2_32", "mswsock", "iphlpapi", "crypt32"]
            core.defines += ["WIN32_LEAN_AND_MEAN=", "_WIN32_WINNT=0x0A00"]
            is_msvc = getattr(self.settings, "compiler") == "msvc"
            core.cxxflags = ["/bigobj", "/utf-8"] if is_msvc else ["-Wa,-mbig-obj"]
        else:
            core.system_libs = ["pthread"]
        if getattr(self.options, "separate_compilation"):
            self.cpp_info.set_property("cmake_build_modules", BUILD_MODULES)
