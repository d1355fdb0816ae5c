#include "ranges.h"

size_t count_below(const int *values, size_t length, int key)
{
    size_t first = 0;
    size_t last = length;
    while (first < last) {
        size_t middle = first + (last - first) / 2;
        if (values[middle] <= key) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}

size_t count_between(const int *values, size_t length, int low, int high)
{
    size_t count = 0;
    if (low < high) {
        count = count_below(values, length, high);
        count -= count_below(values, length, low);
    }
    return count;
}
