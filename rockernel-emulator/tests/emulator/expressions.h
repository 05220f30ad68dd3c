// Operations without undefined behaviour, which mean the same on the host and on a GPU.
// Every value is a vector, even of one element, so that C++ promotes nothing.
#include <stdint.h>
#ifdef __AMDGCN__
#define DEVICE __attribute__((device))
#else
#define DEVICE
#endif
#define FN template <class V> DEVICE inline __attribute__((always_inline))
#define EACH(name) __builtin_elementwise_##name

using u8 = uint8_t; using u16 = uint16_t; using u32 = uint32_t; using u64 = uint64_t;
using i8 = int8_t; using i16 = int16_t; using i32 = int32_t; using i64 = int64_t;
using f16 = _Float16; using f32 = float; using f64 = double;
template <class T, int N> using Vec = T __attribute__((ext_vector_type(N)));
template <class V> using Item = __remove_cvref(decltype(V{}[0]));
template <class V> constexpr int COUNT = sizeof(V) / sizeof(Item<V>);
template <class V> constexpr int BITS = 8 * sizeof(Item<V>);
template <class V> constexpr bool FLOAT = Item<V>(0.5) != 0;
template <class V> using Mask = decltype(V{} < V{});
template <class V> using Unsigned = Vec<__make_unsigned(Item<Mask<V>>), COUNT<V>>;

template <class To, class V> DEVICE inline To to(V a) { return __builtin_convertvector(a, To); }
FN V all(Item<V> a) { return a; }
template <class V, class M> DEVICE inline V pick(M mask, V a, V b) { return to<Mask<V>>(mask) ? a : b; }
FN V number(V a) { if constexpr (FLOAT<V>) return a != a ? all<V>(77) : a; else return a; }
FN V unsign_zero(V a) { return a == V{} ? V{} : a; }
// Hides a value from the optimiser. It stands where clang is known to give wrong code, which would be blamed on the emulator.
FN V opaque(V a) { volatile V copy = a; return copy; }
FN V load(const void *row, u32 index) { return ((const V *)row)[index]; }
FN void store(void *row, u32 index, V a) { ((V *)row)[index] = number(a); }

template <class To, class V> DEVICE inline To cast(V a) {
  if constexpr (FLOAT<V> && !FLOAT<To>) {
    constexpr bool is_signed = Item<To>(-1) < 0;
    V limit = all<V>(double(1ull << (BITS<To> - 1)) * (is_signed ? 1 : 2));
    return to<To>((a < limit) & (a > (is_signed ? -limit : V{})) ? a : V{});
  } else if constexpr (FLOAT<V> && BITS<To> == 16) {
    // Merged with a product, the rounding would lose the sign of zero.
    return to<To>(opaque(a));
  } else return to<To>(a);
}
template <class To, class V> DEVICE inline To bits(V a) { return __builtin_bit_cast(To, number(a)); }
template <class To, class V> DEVICE inline To shuffle(V a, int first) {
  To result;
  for (int i = 0; i < COUNT<To>; i++) result[i] = a[(first + 3 * i) % COUNT<V>];
  return result;
}

// Integers.
#define WRAPPING(name, op) FN V name(V a, V b) { \
  if constexpr (FLOAT<V>) return a op b; else return V(Unsigned<V>(a) op Unsigned<V>(b)); }
WRAPPING(add, +) WRAPPING(sub, -) WRAPPING(mul, *)
FN V amount(V a) { return a & all<V>(BITS<V> - 1); }
FN V divisor(V b) { return (b == V{}) | (b == all<V>(-1)) ? all<V>(3) : b; }
// A dividend that is known to be narrow would be divided in too few bits.
FN V quotient(V a, V b) { if constexpr (FLOAT<V>) return a / b; else return opaque(a) / divisor(b); }
FN V rem(V a, V b) { return opaque(a) % divisor(b); }
FN V shl(V a, V b) { return V(Unsigned<V>(a) << Unsigned<V>(amount(b))); }
FN V shr(V a, V b) { return a >> amount(b); }
FN V funnel(V a, V b, V c) { return EACH(fshr)(a, b, c); }
FN V field(V a, V b, V c) { return shr(a, b) & sub(shl(all<V>(1), c), all<V>(1)); }
FN V both(V a, V b) { return a & b; }
FN V either(V a, V b) { return a | b; }
FN V differ(V a, V b) { return a ^ b; }
FN V invert(V a) { return ~a; }
FN V blend(V a, V b, V c) { return (a & b) | (~a & c); }
FN V add_sat(V a, V b) { return EACH(add_sat)(a, b); }
FN V sub_sat(V a, V b) { return EACH(sub_sat)(a, b); }
FN V ones(V a) { return EACH(popcount)(a); }
FN V reverse(V a) { return EACH(bitreverse)(a); }
FN V leading(V a) { return EACH(clzg)(a, all<V>(BITS<V>)); }
FN V trailing(V a) { return EACH(ctzg)(a, all<V>(-1)); }
FN V low24(V a) { return shr(shl(a, all<V>(BITS<V> - 24)), all<V>(BITS<V> - 24)); }
FN V swap_bytes(V a) {
  for (int i = 0; i < COUNT<V>; i++) a[i] = __builtin_bswap64(a[i]) >> (64 - BITS<V>);
  return a;
}
FN V mul_high(V a, V b) {
  for (int i = 0; i < COUNT<V>; i++) a[i] = (unsigned __int128)a[i] * (unsigned __int128)b[i] >> BITS<V>;
  return a;
}

// Floats.
FN V fused(V a, V b, V c) {
#ifndef __AMDGCN__
  using Wide = Vec<f64, COUNT<V>>;
  if constexpr (BITS<V> == 16) return to<V>(to<Wide>(a) * to<Wide>(b) + to<Wide>(c));
#endif
  return EACH(fma)(a, b, c);
}
FN V root(V a) { return EACH(sqrt)(a); }
FN V down(V a) { return EACH(floor)(a); }
FN V up(V a) { return EACH(ceil)(a); }
FN V chop(V a) { return EACH(trunc)(a); }
FN V even(V a) { return EACH(roundeven)(a); }
FN V nearest(V a) { return EACH(round)(a); }
FN V with_sign(V a, V b) {
  // With 16-bit registers, clang loses a uniform magnitude that comes from another block.
  if constexpr (BITS<V> == 16) a = opaque(a);
  // Of a vector of one `double`, clang's code gives no result at all.
  if constexpr (COUNT<V> == 1) return all<V>(EACH(copysign)(a[0], number(b)[0]));
  else return EACH(copysign)(a, number(b));
}
FN V maximum(V a, V b) { return EACH(maximum)(a, b); }
FN V scale(V a, V b) {
  auto by = cast<Vec<i16, COUNT<V>>>(b);
  for (int i = 0; i < COUNT<V>; i++)
    a[i] = BITS<V> == 64 ? __builtin_ldexp(a[i], by[i]) : __builtin_ldexpf(a[i], by[i]);
  return a;
}
FN V split(V a) {
  for (int i = 0, power; i < COUNT<V>; i++) {
    f64 mantissa = BITS<V> == 64 ? __builtin_frexp(a[i], &power) : __builtin_frexpf(a[i], &power);
    a[i] = __builtin_isfinite(a[i]) ? mantissa + power : 0;
  }
  return a;
}
FN V classify(V a) {
  for (int i = 0; i < COUNT<V>; i++) a[i] = __builtin_isfpclass(a[i], 0x293) + 2 * __builtin_isfpclass(a[i], 0x128);
  return a;
}

// Both.
FN V negate(V a) { if constexpr (FLOAT<V>) return -a; else return sub(V{}, a); }
FN V magnitude(V a) { if constexpr (FLOAT<V>) return EACH(abs)(a); else return a < V{} ? negate(a) : a; }
FN V least(V a, V b) { if constexpr (FLOAT<V>) return unsign_zero(EACH(minimumnum)(a, b)); else return EACH(min)(a, b); }
FN V most(V a, V b) { if constexpr (FLOAT<V>) return unsign_zero(EACH(maximumnum)(a, b)); else return EACH(max)(a, b); }
FN V clamp(V a) {
  if constexpr (FLOAT<V>) return unsign_zero(EACH(minimumnum)(EACH(maximumnum)(a, V{}), all<V>(1)));
  else return least(most(a, all<V>(3)), all<V>(100));
}
FN u32 key(V a) { return bits<Unsigned<V>>(a)[0] * 0x9e3779b97f4a7c15 >> 40; }
template <class V> DEVICE __attribute__((noinline)) V call(V a, V b) { return sub(a, mul(b, b)); }
FN V loop(V a, V b) {
  for (u32 turns = key(b) % 7; turns && key(a) % 5; turns--) a = add(mul(a, b), b);
  return a;
}
template <int N, class V> DEVICE inline V lookup(V a, V b, V c) {
  V table[N];
  for (int i = 0; i < N; i++) table[i] = add(a, all<V>(i));
  table[key(b) % N] = b;
  return table[key(c) % N];
}
FN V small_table(V a, V b, V c) { return lookup<12>(a, b, c); }
FN V large_table(V a, V b, V c) { return lookup<70>(a, b, c); }
