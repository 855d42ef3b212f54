// launch: 64 32
typedef struct { char tag; int value; } padded;

__kernel void unwritten(__global const int *in, __global int *out) {
  __local int table[64], count, late[32], flag;
  __local padded pair;
  __local float3 point;
  int l = get_local_id(0), i = get_global_id(0);
  table[l] = in[i];
  if (l == 0) {
    pair.tag = 1, pair.value = 2;
    point.x = point.y = point.z = 3;
    atomic_xchg(&flag, 4);
  }
  int early = late[l]; // want: uninitialized
  late[l] = 5;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count); // want: uninitialized
  padded copy = pair;
  float3 whole = point;
  out[i] = table[l] + late[31 - l] + copy.value + (int)whole.y + flag + early;
  out[i] += table[l + 1]; // want: uninitialized
}
