// launch: 200 64 padded n=x
float slow(float v) { return sin(v) * v; }
__kernel void divergence(__global const float *in, __global float *out, int n) {
  int i = get_global_id(0), l = get_local_id(0);
  if (i >= n) return;
  float v = in[i];
  if (l / 32 % 2) v = slow(v); else v = cos(v);
  if (get_group_id(0) % 2) v += 1;
  if (l == 0) v *= 2;
  if (i == 0 || i == n - 1) v = slow(v); else v = v * v;
  if (v > 0.5f) v = 0.5f;
  v = in[i] < 0.5f ? -v : v;
  for (int k = l; k < 70; k += 64) v += k;
  for (int k = 0; k < 3; k++) { if (k == 1) continue; v += k; }
  if (i % 2) v = slow(v); else v = v + 2; // want: divergence
  if (l < 16) v = slow(v); else v = exp(v); // want: divergence
  if (in[i] > 0.5f) v = v * v + 1; // want: divergence
  v = i & 2 ? slow(v) : v; // want: divergence
  switch (i % 3) { // want: divergence
  case 0: v += 1; break;
  default: v *= 3;
  }
  for (int k = 0; k < l % 16; k++) v += k; // want: divergence
  int left = l % 8;
  do v *= 0.5f; while (left--); // want: divergence
  for (;;) { // want: divergence
    if (++left > l % 32) break;
  }
  out[i] = v + left;
}
