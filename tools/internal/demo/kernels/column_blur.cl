// Blurs the columns of an image that is stored column by column, as Fortran does.
__kernel void column_blur(__global const float *in, __global float *out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  __global const float *column = in + x * h;
  out[x * h + y] = 0.25f * column[max(y - 1, 0)] + 0.5f * column[y] + 0.25f * column[min(y + 1, h - 1)];
}
