// What any file that uses Asio costs. See service_test.cpp.

#include <asio.hpp>

int main() { return 0; }
