// launch: 40x20 32x8 padded w=x h=y
__kernel void halo(__global const float *in, __global float *out, int w, int h) {
  __local float tile[10][34];
  int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
  for (int j = ly; j < 10; j += 8)
    for (int i = lx; i < 34; i += 32) {
      int u = x - lx + i - 1, v = y - ly + j - 1;
      if (u >= 0 && u < w && v >= 0 && v < h) tile[j][i] = in[v * w + u];
      else tile[j][i] = 0.0f;
    }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < w && y < h) out[y * w + x] = tile[ly][lx + 1] + tile[ly + 2][lx + 1] + tile[ly + 1][lx] + tile[ly + 1][lx + 2];
}
