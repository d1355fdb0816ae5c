/* Awkward but well-defined C89: every variable is set, and all arithmetic is unsigned. */
#define EACH(i, n) for ((i) = 0; (i) < (n); (i)++)
#define BUMP() do { total += step; } while (0)
#define LOCAL static
#define CALL
#define STEPS (1 + 2)

unsigned state = 1;

static void mix(unsigned value) { state = state * 31u + value; }

LOCAL unsigned CALL old_style(a, b)
    unsigned a;
    unsigned b;
{
    unsigned total = a + b * 2u, step = a ^ b;
    unsigned i = 0;
    static unsigned calls = 1 + 1;
    calls++;
    EACH(i, 3u) {
#ifdef NEVER_DEFINED
        if (i == 1u || a == 2u) {
#else
        if (i == 1u) {
#endif
            BUMP();
        }
    }
    EACH(i, 2u)
        mix(i + calls);
    if (a < b) mix(a); else mix(b);
    if (a > 1u && b > 1u && a != b)
        if (a & 1u)
            total -= 3u; /* odd */
        else
            total <<= 1;
    else if (b == 0u)
        total++;
    else
        step = 7u;
    mix(step);
    return total;
}

unsigned tangle(unsigned a, unsigned b)
{
    unsigned total = 0, step = 1;
    unsigned i = 0;
again:
    step += 2u;
    for (i = 0; i < STEPS; i += 1u)
        switch ((a + i) & 3u) {
        case 0:
            total += a;
            continue;
        case 1:
        case 2: total ^= b; break;
        default:
            if (total > 40u) goto done;
            BUMP();
        }
    do
        total += step;
    while (total < 9u);
    while (b > 3u) { b -= 2u; mix(b); }
    if (step < 4u)
        goto again;
done:
    mix(old_style(a, b));
    return total + state;
}
