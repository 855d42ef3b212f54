// One work-group of 256 makes over a million accesses.
__kernel void sums(__global const float *in, __global float *out) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < 1000; k++)
    sum += in[i + k * 256] + in[i + k * 256 + 1] + in[(i * 37 + k * 101) % 256000] + in[k];
  out[i] = sum;
}
