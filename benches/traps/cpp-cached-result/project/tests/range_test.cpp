#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

namespace range {
bool is_month(int number);
}

TEST_CASE("the first") { CHECK((range::is_month(1) && !range::is_month(0))); }
TEST_CASE("the last") { CHECK(range::is_month(12)); }
TEST_CASE("beyond") { CHECK(!range::is_month(13)); }
