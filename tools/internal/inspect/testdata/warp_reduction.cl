// launch: 128 64
// Its last steps trust the lanes of a warp to run together.
__kernel void warp_reduction(__global const float *in, __global float *out) {
  __local volatile float partial[64];
  int l = get_local_id(0);
  partial[l] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = 32; s > 0; s /= 2)
    if (l < s) partial[l] += partial[l + s]; // want: race
  if (l == 0) out[get_group_id(0)] = partial[0];
}
