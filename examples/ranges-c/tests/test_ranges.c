#include <stdio.h>

#include "ranges.h"

static int number, failures;

static void check(const char *name, size_t got, size_t wanted)
{
    printf("%s %d - %s\n", got == wanted ? "ok" : "not ok", ++number, name);
    failures += got != wanted;
}

int main(void)
{
    const int primes[] = {2, 3, 5, 7, 11, 13};
    puts("1..7");
    check("empty array", count_below(primes, 0, 4), 0);
    check("key below all", count_below(primes, 6, 1), 0);
    check("key above all", count_below(primes, 6, 20), 6);
    check("key between two", count_below(primes, 6, 6), 3);
    check("key present", count_below(primes, 6, 7), 3);
    check("range", count_between(primes, 6, 3, 12), 4);
    check("reversed range", count_between(primes, 6, 12, 4), 0);
    return failures != 0;
}
