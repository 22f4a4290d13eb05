// The interfaces of numbers, and which scalars, vectors and matrices have them.

// The checker lets operators and conversions apply to a generic parameter with one of these.
interface __BuiltinType {}
interface __BuiltinArithmeticType : __BuiltinType {}
interface __BuiltinSignedArithmeticType : __BuiltinArithmeticType {}
interface __BuiltinLogicalType : __BuiltinType {}
interface __BuiltinIntegerType : __BuiltinArithmeticType, __BuiltinLogicalType {}
interface __BuiltinInt32Type : __BuiltinIntegerType {}
interface __BuiltinInt64Type : __BuiltinIntegerType {}
interface __BuiltinRealType : __BuiltinSignedArithmeticType {}
interface __BuiltinFloatingPointType : __BuiltinRealType {}

extension bool : __BuiltinLogicalType {}
extension int8_t : __BuiltinIntegerType, __BuiltinSignedArithmeticType {}
extension int16_t : __BuiltinIntegerType, __BuiltinSignedArithmeticType {}
extension int : __BuiltinInt32Type, __BuiltinSignedArithmeticType {}
extension int64_t : __BuiltinInt64Type, __BuiltinSignedArithmeticType {}
extension uint8_t : __BuiltinIntegerType {}
extension uint16_t : __BuiltinIntegerType {}
extension uint : __BuiltinInt32Type {}
extension uint64_t : __BuiltinInt64Type {}
extension half : __BuiltinFloatingPointType {}
extension float : __BuiltinFloatingPointType {}
extension double : __BuiltinFloatingPointType {}

interface IRangedValue
{
    static const This maxValue;
    static const This minValue;
}

#define RANGE(T, least, greatest) \
    extension T : IRangedValue { static const This minValue = least; static const This maxValue = greatest; }

RANGE(int8_t, -128, 127)
RANGE(int16_t, -32768, 32767)
RANGE(int, -2147483648, 2147483647)
RANGE(int64_t, 1ll << 63, ~(1ll << 63))
RANGE(uint8_t, 0, 255)
RANGE(uint16_t, 0, 65535)
RANGE(uint, 0, ~0u)
RANGE(uint64_t, 0, ~0ull)
RANGE(half, -65504.0, 65504.0)
RANGE(float, -0x1.fffffep127, 0x1.fffffep127)
RANGE(double, -0x1.fffffffffffffp1023l, 0x1.fffffffffffffp1023l)

interface IArithmetic : IComparable
{
    __init(int value);
    __init(This value);
    This add(This other);
    This sub(This other);
    This mul(This other);
    This div(This other);
    This mod(This other);
    This neg();
}

interface ILogical : IComparable
{
    __init(int value);
    This shl(int count);
    This shr(int count);
    This bitAnd(This other);
    This bitOr(This other);
    This bitXor(This other);
    This bitNot();
    This and(This other);
    This or(This other);
    This not();
}

interface IInteger : IArithmetic, ILogical
{
    int toInt();
    int64_t toInt64();
    uint toUInt();
    uint64_t toUInt64();
}

interface IFloat : IArithmetic, IDifferentiable
{
    __init(float value);
    float toFloat();
    This scale<T : __BuiltinFloatingPointType>(T factor);
}

#define OPERATOR(Interface, symbol, method) T operator symbol <T : Interface>(T a, T b) { return a.method(b); }

OPERATOR(IArithmetic, +, add)
OPERATOR(IArithmetic, -, sub)
OPERATOR(IArithmetic, *, mul)
OPERATOR(IArithmetic, /, div)
OPERATOR(IArithmetic, %, mod)
OPERATOR(ILogical, &, bitAnd)
OPERATOR(ILogical, |, bitOr)
OPERATOR(ILogical, ^, bitXor)
OPERATOR(ILogical, &&, and)
OPERATOR(ILogical, ||, or)
T operator-<T : IArithmetic>(T a) { return a.neg(); }
T operator~<T : ILogical>(T a) { return a.bitNot(); }
T operator!<T : ILogical>(T a) { return a.not(); }
T operator<< <T : ILogical>(T a, int count) { return a.shl(count); }
T operator>> <T : ILogical>(T a, int count) { return a.shr(count); }

extension<T : __BuiltinType, S> __Each<T, S> : IComparable, IDefaultInitializable
{
    bool equals(This other) { return all(this == other); }
    bool lessThan(This other) { return bool(this < other); }
    bool lessThanOrEquals(This other) { return bool(this <= other); }
}

extension<T : __BuiltinArithmeticType, S> __Each<T, S> : IArithmetic
{
    This add(This other) { return this + other; }
    This sub(This other) { return this - other; }
    This mul(This other) { return this * other; }
    This div(This other) { return this / other; }
    This mod(This other) { return this % other; }
    This neg() { return -this; }
}

extension<T : __BuiltinLogicalType, S> __Each<T, S> : ILogical
{
    This shl(int count) { return this << count; }
    This shr(int count) { return this >> count; }
    This bitAnd(This other) { return this & other; }
    This bitOr(This other) { return this | other; }
    This bitXor(This other) { return this ^ other; }
    This bitNot() { return ~this; }
    This and(This other) { return This(this && other); }
    This or(This other) { return This(this || other); }
    This not() { return This(!this); }
}

extension<T : __BuiltinIntegerType, S> __Each<T, S> : IInteger
{
    int toInt() { return int(this); }
    int64_t toInt64() { return int64_t(this); }
    uint toUInt() { return uint(this); }
    uint64_t toUInt64() { return uint64_t(this); }
}

extension<T : __BuiltinFloatingPointType, S> __Each<T, S> : IFloat
{
    typealias Differential = This;
    static T getPi() { return T(3.14159265358979323846); }
    float toFloat() { return float(this); }
    This scale<U : __BuiltinFloatingPointType>(U factor) { return this * T(factor); }
}

// An enum compares and combines as its integer does.
extension<T : __EnumType> T : IComparable
{
    bool equals(This other) { return __enumValue(this) == __enumValue(other); }
    bool lessThan(This other) { return __enumValue(this) < __enumValue(other); }
    bool lessThanOrEquals(This other) { return __enumValue(this) <= __enumValue(other); }
}

[__intrinsic(convert)] int64_t __enumValue<T>(T value);

[__intrinsic(convert)] T __realCast<T : __BuiltinRealType, U : __BuiltinRealType>(U value);
[__intrinsic(convert)] T __intCast<T : __BuiltinType, U : __BuiltinType>(U value);

bool __isHalf<T>() { return T is half; }
bool __isFloat<T>() { return T is half || T is float || T is double; }
bool __isBool<T>() { return T is bool; }
bool __isSignedInt<T>() { return T is int8_t || T is int16_t || T is int || T is int64_t; }
bool __isUnsignedInt<T>() { return T is uint8_t || T is uint16_t || T is uint || T is uint64_t; }
bool __isInt<T>() { return __isSignedInt<T>() || __isUnsignedInt<T>(); }
[__intrinsic(convert)] T __arithmetic_cast<T : __BuiltinArithmeticType, U : __BuiltinArithmeticType>(U value);
