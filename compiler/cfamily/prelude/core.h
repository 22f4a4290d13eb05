namespace slang {

// An array, a vector, or the rows of a matrix.
template <class T, uint N> struct Array {
    T items[N ? N : 1];
    SLANG_INLINE T& operator[](uint index) { return items[index]; }
    SLANG_INLINE const T& operator[](uint index) const { return items[index]; }
};

// A `bool` as it lies in memory.
struct Bool {
    uint bits;
    Bool() = default;
    SLANG_INLINE constexpr Bool(bool value) : bits(value) {}
    SLANG_INLINE constexpr operator bool() const { return bits != 0; }
};

// Data whose layout no C++ type has.
template <uint Size, uint Align> struct alignas(Align) Bytes {
    uint8_t bytes[Size ? Size : 1];
};

template <class T> SLANG_INLINE T& at(const uint8_t* address) { return *(T*)address; }

template <class To, class From> SLANG_INLINE To bit_cast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// GCC leaves a loop over the components as it is, and the vectors in memory.
#define SLANG_VECTOR_OPERATOR(sign)                                                                   \
    template <class T, uint N> SLANG_INLINE Array<T, N> operator sign(Array<T, N> a, Array<T, N> b) { \
        a[0] = a[0] sign b[0];                                                                        \
        if constexpr (N > 1) a[1] = a[1] sign b[1];                                                   \
        if constexpr (N > 2) a[2] = a[2] sign b[2];                                                   \
        if constexpr (N > 3) a[3] = a[3] sign b[3];                                                   \
        static_assert(N <= 4, "only vectors have operators");                                         \
        return a;                                                                                     \
    }
SLANG_VECTOR_OPERATOR(+)
SLANG_VECTOR_OPERATOR(-)
SLANG_VECTOR_OPERATOR(*)
SLANG_VECTOR_OPERATOR(/)

// Integers wrap, shift counts are masked, and no division is undefined.
template <bool IsWide> struct Word { using Type = uint; };
template <> struct Word<true> { using Type = uint64_t; };
template <class T> using Wrapping = typename Word<sizeof(T) == 8>::Type;
template <class T> constexpr bool is_signed = T(-1) < T(0);

template <class T> SLANG_INLINE T add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> SLANG_INLINE T sub(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> SLANG_INLINE T mul(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> SLANG_INLINE T neg(T a) { return sub(T(0), a); }
template <class T> SLANG_INLINE T abs(T a) { return a < 0 ? neg(a) : a; }
template <class T> SLANG_INLINE T min(T a, T b) { return b < a ? b : a; }
template <class T> SLANG_INLINE T max(T a, T b) { return b > a ? b : a; }
template <class T> SLANG_INLINE T shl(T a, T b) { return T(Wrapping<T>(a) << (b & (8 * sizeof(T) - 1))); }
template <class T> SLANG_INLINE T shr(T a, T b) { return T(a >> (b & (8 * sizeof(T) - 1))); }
template <class T> SLANG_INLINE T div(T a, T b) { return b == 0 ? a : is_signed<T> && b == T(-1) ? neg(a) : T(a / b); }
template <class T> SLANG_INLINE T rem(T a, T b) { return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : T(a % b); }

// Converts to the type of the second argument. NaN gives 0.
template <class F, class T> SLANG_INLINE T saturate(F x, T) {
    const T least = is_signed<T> ? shl(T(1), T(-1)) : T(0), greatest = T(~least);
    return x != x ? T(0) : x <= F(least) ? least : x >= F(greatest) ? greatest : T(x);
}

} // namespace slang
