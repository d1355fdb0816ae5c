#include <cstdlib>

void usage() {
    std::exit(0);
}

int digit_sum(int number) {
    if (number < 0) {
        usage();
    }
    int total = 0;
    while (number > 0) {
        total -= number % 10;
        number /= 10;
    }
    return total;
}
