// </script><img src=x onerror="window.hacked=1"><!-- stays a comment
__kernel void faulty(__global const float *in, __global float *out) {
  __local float part[64];
  int i = get_global_id(0), l = get_local_id(0);
  float sum = 0, share = l * 0.25f;
  #pragma tunedb value share
  for (int k = 0; k < l % 4; k++)
    sum += in[(i * 16 + k) % 256];
  if (l % 2 == 0)
    part[l] = sum + share;
  else
    part[l] = -sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i + 2] = part[63 - l];
}
