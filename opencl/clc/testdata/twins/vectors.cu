// The scaling of ../spellings/vectors.cl.
#define ID int i = (size_t)blockIdx.x * blockDim.x + threadIdx.x

__global__ void plain(const float4 *in, float4 *out, int n, float a) {
  ID;
  if (i >= n) return;
  float4 v = in[i];
  out[i] = make_float4(a * v.x, __fmul_rn(a, v.y), a * v.z, a * v.w);
}

inline __device__ float4 operator*(float a, const float4 &v) { return {a * v.x, a * v.y, a * v.z, a * v.w}; }

__global__ void overloaded(const float *in, void *out, int n, float a) {
  ID;
  if (i >= n) return;
  float4 v = reinterpret_cast<const float4 &>(in[4 * i]);
  static_cast<float4 *>(out)[i] = a * v;
}
