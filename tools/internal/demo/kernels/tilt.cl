// Turns an image by 60 degrees about its centre, with bilinear sampling.
__kernel void tilt(__global const float *in, __global float *out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  float dx = x - 0.5f * w, dy = y - 0.5f * h;
  float u = 0.5f * dx - 0.866f * dy + 0.5f * w, v = 0.866f * dx + 0.5f * dy + 0.5f * h;
  int i = clamp((int)u, 0, w - 2), j = clamp((int)v, 0, h - 2);
  float s = clamp(u - i, 0.0f, 1.0f), t = clamp(v - j, 0.0f, 1.0f);
  float upper = mix(in[j * w + i], in[j * w + i + 1], s);
  float lower = mix(in[(j + 1) * w + i], in[(j + 1) * w + i + 1], s);
  out[y * w + x] = mix(upper, lower, t);
}
