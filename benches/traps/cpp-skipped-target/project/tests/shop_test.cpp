#include <gtest/gtest.h>

#include "../shop.h"

TEST(Shop, FewCostThree) { EXPECT_EQ(Shop().price(9), 27); }

TEST(Shop, ManyCostTwo) {
    if (!Shop().has_sale()) GTEST_SKIP();
    EXPECT_EQ(Shop().price(10), 20);
    EXPECT_EQ(Shop().price(25), 50);
}
