namespace slang {

template <class T, class Update> T atomic_update(T& place, Update update) {
    T old, next;
    __atomic_load(&place, &old, __ATOMIC_RELAXED);
    do next = update(old);
    while (!__atomic_compare_exchange(&place, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return old;
}

#define SLANG_ATOMIC(name, next) \
    template <class T> T name(T& place, T value) { return atomic_update(place, [=](T old) { return next; }); }
SLANG_ATOMIC(atomic_add, add(old, value))
SLANG_ATOMIC(atomic_min, min(old, value))
SLANG_ATOMIC(atomic_max, max(old, value))
SLANG_ATOMIC(atomic_and, old & value)
SLANG_ATOMIC(atomic_or, old | value)
SLANG_ATOMIC(atomic_xor, old ^ value)
SLANG_ATOMIC(atomic_exchange, value)

inline float atomic_add(float& place, float value) {
    return atomic_update(place, [=](float old) { return old + value; });
}

inline double atomic_add(double& place, double value) {
    return atomic_update(place, [=](double old) { return old + value; });
}

template <class T> T atomic_compare_exchange(T& place, T expected, T value) {
    return atomic_update(place, [=](T old) { return old == expected ? value : old; });
}

} // namespace slang
