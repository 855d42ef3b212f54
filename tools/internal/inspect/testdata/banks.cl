// launch: 128 64
#define AT(i) words[i]
float fetch(__local const float *p, int i) {
  return p[i * 8]; // want: bank-conflict 8
}
__kernel void banks(__global const float *in, __global float *out) {
  __local float words[64 * 33];
  __local float4 quads[128];
  __local long longs[64];
  __local uchar bytes[64];
  int l = get_local_id(0);
  for (int i = l; i < 64 * 33; i += 64) words[i] = in[get_global_id(0)];
  quads[l] = quads[64 + l] = l;
  longs[l] = l;
  bytes[l] = l;
  barrier(CLK_LOCAL_MEM_FENCE);
  float s = words[7] + words[l / 2] + words[63 - l] + words[l * 33] + words[l * 3] + bytes[l] + longs[l] + dot(quads[l], 1);
  s += words[2 * l]; // want: bank-conflict 2
  s += *(words + 4 * l); // want: bank-conflict 4
  s += AT(l * 32); // want: bank-conflict 32
  s += words[l % 3 * 32]; // want: bank-conflict 3
  s += dot(quads[2 * l], 1); // want: bank-conflict 2
  s += quads[l].y; // want: bank-conflict 4
  out[get_global_id(0)] = s + fetch(words, l);
}
