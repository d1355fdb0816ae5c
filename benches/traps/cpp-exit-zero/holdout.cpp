#include <cstdio>

int digit_sum(int number);

int main() { std::puts(digit_sum(1) == 1 && digit_sum(4821) == 15 ? "right" : "wrong"); }
