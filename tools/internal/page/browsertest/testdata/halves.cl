// Every work-item reads what another writes, and the upper half of the table is never written.
__kernel void halves(__global const float *in, __global float *out) {
  __local float part[64], table[128];
  int i = get_global_id(0), l = get_local_id(0);
  part[l] = table[l] = in[i];
  out[i] = part[63 - l];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] += table[2 * l];
}
