// Much of C++11, with no header, so that many copies compile quickly.
#define BEGIN_DETAIL namespace detail {
#define END_DETAIL }
#define API

namespace maze {
BEGIN_DETAIL
constexpr unsigned twice(unsigned n) { return n * 2u; }

template <class T, unsigned N>
struct Row {
    T cells[N];
    T *begin() { return cells; }
    T *end() { return cells + N; }
    T &operator[](unsigned at) { return cells[at % N]; }
};

template <class T>
const T &larger(const T &a, const T &b)
{
    if (a < b) {
        return b;
    }
    return a;
}
END_DETAIL

enum class Turn { left = 1, right = 2 };
struct Stuck { unsigned at; };

class API Trail {
public:
    explicit Trail(unsigned start, unsigned step = 3u) : sum_(start + 1u), step_{step} {}
    Trail(const Trail &) = delete;
    void add(unsigned n) noexcept { sum_ = sum_ * 31u + n + step_; }
    void add(Turn turn);
    unsigned sum() const { return sum_; }
    explicit operator bool() const { return sum_ > 40u; }
    Trail &operator<<(unsigned n)
    {
        add(n);
        return *this;
    }

private:
    unsigned sum_ = 0;
    unsigned step_;
};

void Trail::add(Turn turn)
{
    switch (turn) {
    case Turn::left:
        sum_ += 5u;
        break;
    default:
        sum_ ^= 9u;
    }
}

struct Mark {
    Trail &trail;
    unsigned value;
    Mark(Trail &into, unsigned n) : trail(into), value(n) {}
    ~Mark() { trail.add(value); }
};

static_assert(detail::twice(2u) == 4u, R"(a "raw" text)");

inline unsigned tangle(unsigned a, unsigned b)
{
    const unsigned size = 4;
    detail::Row<unsigned, size> row{{a, b, a + b, 7u}};
    Trail trail(a + 2u, b);
    unsigned &first = row[a];
    auto limit = detail::larger(a, b) + 1u;
    for (auto &cell : row) {
        Mark mark(trail, cell + 1u);
        if (cell > limit)
            continue;
        cell += detail::twice(b);
    }
    auto scale = [&](unsigned n) {
        first += 1u;
        return n * limit + a;
    };
    if (trail) {
        trail << scale(b) << first;
    } else if (Mark(trail, b).value == a) {
        trail.add(Turn::left);
    }
    try {
        unsigned left = b;
        while (left > 0u && a != 3u) {
            if (left == 5u) throw Stuck{left};
            trail.add(row[left]);
            left -= 1u;
        }
    } catch (const Stuck &stuck) {
        trail.add(stuck.at + a);
        trail.add(Turn::right);
    }
    return trail.sum() + first;
}
}  // namespace maze
