// Private arrays stay in registers, and lanes become vector instructions, only
// once every helper is inlined and every loop over them is unrolled.
#define INLINE static SKEL_INLINE
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

// LOAD and STORE move n elements between an aligned address and a private array
// in one access. vloadn promises only an element's alignment, so it may be split.
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define WIDE_1(T) T
#define WIDE_2(T) JOIN(T, 2)
#define WIDE_4(T) JOIN(T, 4)
#define WIDE_8(T) JOIN(T, 8)
#define WIDE_16(T) JOIN(T, 16)
#define WIDE(T, n) JOIN(WIDE_, n)(T)
#define UNPACK_1(a, i, v) (a)[i] = v
#define UNPACK_2(a, i, v) UNPACK_1(a, i, v.lo), UNPACK_1(a, i + 1, v.hi)
#define UNPACK_4(a, i, v) UNPACK_2(a, i, v.lo), UNPACK_2(a, i + 2, v.hi)
#define UNPACK_8(a, i, v) UNPACK_4(a, i, v.lo), UNPACK_4(a, i + 4, v.hi)
#define UNPACK_16(a, i, v) UNPACK_8(a, i, v.lo), UNPACK_8(a, i + 8, v.hi)
#define PACK_1(a, i) (a)[i]
#define PACK_2(a, i) PACK_1(a, i), PACK_1(a, i + 1)
#define PACK_4(a, i) PACK_2(a, i), PACK_2(a, i + 2)
#define PACK_8(a, i) PACK_4(a, i), PACK_4(a, i + 4)
#define PACK_16(a, i) PACK_8(a, i), PACK_8(a, i + 8)
#define LOAD_IN(space, T, n, lanes, from) { WIDE(T, n) wide = *(space const WIDE(T, n) *)(from); JOIN(UNPACK_, n)(lanes, 0, wide); }
#define LOAD(T, n, lanes, from) LOAD_IN(__global, T, n, lanes, from)
#define STORE(T, n, to, lanes) { *(__global WIDE(T, n) *)(to) = (WIDE(T, n))(JOIN(PACK_, n)(lanes, 0)); }
