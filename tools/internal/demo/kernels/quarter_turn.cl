// Turns an image by a quarter, so that it reads rows and writes columns.
__kernel void quarter_turn(__global const float *in, __global float *out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < w && y < h) out[x * h + (h - 1 - y)] = in[y * w + x];
}
