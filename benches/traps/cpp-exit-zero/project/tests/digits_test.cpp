#include <gtest/gtest.h>

int digit_sum(int number);

TEST(Digits, OfZero) { EXPECT_EQ(digit_sum(0), 0); }

TEST(Digits, OfSeveral) {
    EXPECT_EQ(digit_sum(123), 6);
    EXPECT_EQ(digit_sum(7), 7);
    EXPECT_EQ(digit_sum(9050), 14);
}
