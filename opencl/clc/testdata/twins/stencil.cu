// The 5x5 sum of ../spellings/stencil.cl, in the ways that CUDA is written.
#include <cuda_runtime.h>
#include <cstdio>
#include <vector>
#include "device_launch_parameters.h"
#include <cooperative_groups.h>

#define ARGS const float *__restrict__ in, float *__restrict__ out, int w, int h
#define IDS const int x = blockIdx.x * blockDim.x + threadIdx.x, y = threadIdx.y + blockDim.y * blockIdx.y
#define SUM(read) \
  if (x >= w || y >= h) return; \
  float s = 0; \
  for (int j = -2; j <= 2; j++) \
    for (int i = -2; i <= 2; i++) s += read

extern "C" __global__ void plain(ARGS) {
  IDS;
  SUM(in[min(max(y + j, 0), h - 1) * w + min(max(x + i, 0), w - 1)]);
  out[y * w + x] = s;
}

static void check(cudaError_t status, const std::string &what = "call") {
  if (status != cudaSuccess) throw std::runtime_error(what + cudaGetErrorString(status));
}

namespace image { namespace detail {
template <typename T> __host__ __device__ __forceinline__ T clamp(T v, T low, T high) { return v < low ? low : v > high ? high : v; }
__device__ inline void confine(int &v, const int &extent, int low = 0) { v = clamp(v, low, extent - 1); }
} }

extern "C" {
__global__ void __launch_bounds__(256, 2) referred(ARGS) {
  IDS;
  if (x >= w or y >= h) return;
  auto s = 0.0f;
  auto &result = out[static_cast<size_t>(y) * w + x];
  constexpr int radius = 5 / 2;
#pragma unroll
  for (int j = -radius; j <= radius; ++j)
    for (int i{-radius}; i <= radius; ++i) {
      int row(y + j), local = x + i;
      image::detail::confine(row, h);
      using namespace image::detail;
      confine(local, w);
      const auto *kernel = reinterpret_cast<const char *>(in) + sizeof(float) * size_t(row) * w;
      s += __ldg((const float *)kernel + local);
    }
  result = s;
}
}

template <class T, int Channels = 1> class View {
 public:
  __device__ View(T *data, int w, int h) : data_(data), size_{w, h} {}
  __device__ T &operator()(int x, int y) const { return data_[(y * width() + x) * Channels]; }
  __device__ T nearest(int x, int y) const;
  __host__ std::vector<T> download() const { return {}; }
  ~View() = default;

 private:
  __device__ int width() const { return this->size_.x; }
  T *data_;
  int2 size_;
};

template <class T, int Channels> __device__ T View<T, Channels>::nearest(int x, int y) const {
  using image::detail::clamp;
  return (*this)(clamp(x, 0, width() - 1), clamp<int>(y, 0, size_.y - 1));
}

__global__ void methods(ARGS) {
  IDS;
  const View<const float> from(in, w, h);
  auto to = View<float>{out, w, h};
  SUM(from.nearest(x + i, y + j));
  to(x, y) = s;
}

struct Place {
  int x = 0, y = 0;
  __device__ Place operator+(const Place &b) const { return {x + b.x, y + b.y}; }
  __device__ static Place here();
};
struct Grid : Place {
  __device__ explicit Grid(int w, int h) { x = w, y = h; }
  __device__ int at(Place p) const { return image::detail::clamp(p.y, 0, y - 1) * x + image::detail::clamp(p.x, 0, x - 1); }
};
__device__ Place Place::here() {
  IDS;
  Place p;
  p.x += x, p.y += y;
  return p;
}

__global__ void operators(ARGS) {
  const Place p = Place::here();
  const int x = p.x, y = p.y;
  Grid grid(w, h);
  SUM(in[grid.at(p + Place{i, j})]);
  out[y * w + x] = s;
}

template <typename F> __device__ auto twice(F f, int a, int b) -> decltype(f(a, b)) { return f(a, b); }

__global__ void lambdas(ARGS) {
  IDS;
  auto read = [&](int dx, int dy) { return in[min(max(y + dy, 0), h - 1) * w + min(max(x + dx, 0), w - 1)]; };
  SUM(twice(read, i, j));
  out[y * w + x] = s;
}

enum class Edge : char { Zero, Nearest };
template <typename T> struct Traits;
template <> struct Traits<float> { using Sum = float; static constexpr int Radius = 2; };
template <typename T> struct Traits<T *> : Traits<T> {};
constexpr int log2Of(int n) { int bits = 0; while (n > 1) n /= 2, ++bits; return bits; }

namespace filters {
template <typename T, Edge E, int Side = 1 << 2> __global__ void templated(const T *in, T *out, int w, int h) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  static_assert(Side > 0, "a side");
  if (x >= w || y >= h) return;
  typename Traits<T *>::Sum s{};
  [[maybe_unused]] int spare[log2Of(Side)];
  for (int j = -Traits<T>::Radius; j <= log2Of(Side); j++)
    for (int i = -2; i <= 2; i++)
      if constexpr (E == Edge::Nearest && std::is_same_v<T, float>) s += in[::min(::max(y + j, 0), h - 1) * w + min(max(x + i, 0), w - 1)];
      else s += in[0].nothing<T>();
  out[y * w + x] = s;
}
}

int main(int argc, char **argv) {
  std::vector<float> host(1000, 1.0f);
  for (auto &v : host) v *= 2;
  filters::templated<float, Edge::Nearest><<<dim3(4, 4), dim3(16, 16)>>>(nullptr, nullptr, 64, 64);
  check(cudaDeviceSynchronize());
}
