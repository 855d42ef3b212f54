// launch: 50x40 16x16 padded w=x h=y particles=random:x*y wide=random:4*x*y
typedef struct { float x, y, z, mass; } Particle;
__kernel void coalescing(__global const float *in, __global const Particle *particles, __global const float *wide,
                         __constant float *table, __global float *out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
  if (x >= w || y >= h) return;
  float s = in[i] + in[0] + in[y * w] + in[x] + in[y * w + min(x + 1, w - 1)] + in[w * h - 1 - i] + table[x * 8];
  s += length(vload4(i, wide));
  Particle p = particles[i];
  s += in[x * h + y]; // want: uncoalesced
  s += wide[2 * i]; // want: uncoalesced
  s += particles[i].mass; // want: uncoalesced
  s += (particles + i)->x; // want: uncoalesced
  // Lanes make different trips through the branch; only those of one trip share a request.
  for (int k = 0; k < 4; k++)
    if (x % 4 == k) // want: divergence
      s += in[k * w + x / 4];
  out[x * h + y] = s + p.y; // want: uncoalesced
}
