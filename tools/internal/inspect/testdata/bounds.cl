// launch: 128 64 n=x few=random:4 counts=zero:16 tile=local:64
float at(__global const float *p, int i) {
  return p[i]; // want: out-of-bounds
}
__kernel void bounds(__global const float *in, __constant float *few, __global float *out, __global int *counts,
                     __local float *tile, int n) {
  __local float first[64], second[64];
  int i = get_global_id(0), l = get_local_id(0);
  first[l] = second[l] = tile[l] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  __global const float *end = &in[n];
  float s = end[-1] + (i > 0 ? in[i - 1] : 0) + (i + 1 < n && in[i + 1] > 0) + sizeof in[n + 5];
  s += in[i + 1]; // want: out-of-bounds
  s += *(in + i - 1); // want: out-of-bounds
  s += first[l + 1]; // want: out-of-bounds
  s += tile[l - 1]; // want: out-of-bounds
  s += few[l % 5]; // want: out-of-bounds
  s += vload4(0, in + i).x; // want: out-of-bounds
  s += at(in, i) + at(out, i + 2);
  atomic_inc(&counts[l % 17]); // want: out-of-bounds
  out[i + (1 << 28)] += s; // want: out-of-bounds
  out[i] = s;
}
