// launch: 64 32 words=random:2*x halves=random:x
// Written in as much of the language as fits.
#define STEP(x) x##_step
#if __OPENCL_VERSION__ > 120 && defined(cl_khr_byte_addressable_store) // only the driver knows
#define START 3
#else
#define START 4
#endif
typedef struct { union { int whole; uchar bytes[4]; }; } Word;
typedef struct { __global float *data; int length; } Span;
enum { SIDE = 32 };
__constant float weights[] = {0.25f, 0.5f, 0.25f};
static inline int id(void);
__attribute__((overloadable)) float twice(float v) { return 2 * v; }
__attribute__((overloadable)) float twice(__global const float *p) { return 2 * *p; }
static inline int id(void) { return get_global_id(0); }
__global float *cell(Span s, int i) { return s.data + i % s.length; }
void unused(__global float *p) { p[id()] = 0; }
__kernel __attribute__((reqd_work_group_size(SIDE, 1, 1))) void first_step(__global float *out) { out[id()] = START; }

__kernel __attribute__((reqd_work_group_size(SIDE, 1, 1)))
void language(__global const float *restrict in, __global float *out, __global float2 *pairs, __global Word *one,
              __global int *words, __global const ushort *halves) {
  const int n = SIDE / 2;
  __local float tile[SIDE];
  int i = id(), l = get_local_id(0), order[4] = {3, [2] = 1, 0};
  Span span = {out, get_global_size(0)};
  STEP(first)(out);
  __local float *mine = &tile[l];
  *mine = twice(in + i) + twice(i[in]);
  (*mine)++, --*mine;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int k = 0; k < 3; ++k) *cell(span, i) += weights[k] * tile[(l + order[k]) % SIDE];
  pairs[i].yx = pairs[i] * (float2)(1, n);
  (pairs + i)->x -= vload_half(i, (__global const half *)halves) > 0; // want: uncoalesced
  vstore2(vload2(i, words).yx, i, words);
  one[i].bytes[1] ^= one[i].whole >> 8; // want: uncoalesced
  int k = 2;
  while (k--) if (k) continue; else out[i] *= 2;
again:
  switch (k) {
  case -1: k = 1; goto again;
  case 1:
  case 2: out[i] += 1;
  default: break;
  }
  if (i > 1000) return;
  out[i] += ({ float t = in[i]; t * t; });
}
