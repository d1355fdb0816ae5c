namespace range {

template <class T>
constexpr bool is_inside(T value, T low, T high) {
    return value >= low && value < high;
}

static_assert(is_inside(2, 1, 3), "");

bool is_month(int number) {
    return is_inside(number, 1, 12);
}

}  // namespace range
