// launch: 1000 64 padded n=x partial=local:local_x
__kernel void reduction(__global const float *in, __global float *out, __local float *partial, int n) {
  int i = get_global_id(0), l = get_local_id(0);
  partial[l] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
    if (l < s) partial[l] += partial[l + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (l == 0) out[get_group_id(0)] = partial[0];
}
