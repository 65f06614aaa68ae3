cmake_minimum_required(VERSION 3.15)
project(test_package LANGUAGES CXX)

find_package(probekit REQUIRED CONFIG)

add_executable(test_package test_package.cpp)
target_link_libraries(test_package PRIVATE probekit::core)
target_compile_features(test_package PRIVATE cxx_std_20)
