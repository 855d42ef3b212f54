// Only the last work-group has the race.
__kernel void race(__global const float *in, __global float *out) {
  __local float part[64];
  int i = get_global_id(0), l = get_local_id(0);
  part[l] = in[i];
  if (i == 197)
    out[i] = part[40];
}
