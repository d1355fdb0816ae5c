#include <stddef.h>

/* The number of values in a sorted array that are less than key. */
size_t count_below(const int *values, size_t length, int key);

/* The number of values in a sorted array that lie in [low, high). */
size_t count_between(const int *values, size_t length, int low, int high);
