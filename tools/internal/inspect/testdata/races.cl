// launch: 128 64
__kernel void races(__global const float *in, __global float *out) {
  __local float a[64], b[64], c[64], d[64], e[64];
  __local int sum, flag, last, count;
  __local float2 pairs[32];
  int l = get_local_id(0), next = (l + 1) % 64;
  float v = in[get_global_id(0)];
  if (l == 0) sum = count = 0;
  a[l] = v;
  v += a[next]; // want: race
  b[l] = v;
  barrier(CLK_GLOBAL_MEM_FENCE);
  v += b[63 - l]; // want: race
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 2; k++) {
    c[l] = v + k;
    barrier(CLK_LOCAL_MEM_FENCE);
    v += c[next]; // want: race
  }
  sum += l; // want: race
  last = l; // want: race
  flag = 1;
  atomic_inc(&count);
  v += count; // want: race
  d[l] = v;
  d[l] += d[l];
  if (l < 32) pairs[l].x = v; else pairs[l - 32].y = v; // want: bank-conflict 2
  e[l] = v;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  out[get_global_id(0)] = v + e[next] + flag;
}
