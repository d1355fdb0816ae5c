#include "shop.h"

bool Shop::has_sale() const {
    return true;
}

int Shop::price(int count) const {
    int total = count * each_;
    return count >= 10 ? total + count : total;
}
