// Pushes each pixel away from the mean of four pixels two steps off.
__kernel void sharpen(__global const float *in, __global float *out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  float centre = in[y * w + x];
  float around = in[y * w + max(x - 2, 0)] + in[y * w + min(x + 2, w - 1)] +
                 in[max(y - 2, 0) * w + x] + in[min(y + 2, h - 1) * w + x];
  out[y * w + x] = centre + 0.6f * (centre - 0.25f * around);
}
