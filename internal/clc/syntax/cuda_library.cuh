// The common parts of CUDA's headers, as analysis needs them: each function touches
// the same memory as the real one. This is read before every CUDA source.

#define LOAD(name) template <class T> __device__ T name(const T *p) { return *p; }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu) LOAD(__ldcv)
#define STORE(name) template <class T> __device__ void name(T *p, T value) { *p = value; }
STORE(__stcg) STORE(__stcs) STORE(__stwb) STORE(__stwt)

// A texture reference of old is a buffer.
enum { cudaReadModeElementType, cudaReadModeNormalizedFloat, cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };
template <class T, int Dims = 1, int Mode = 0> using texture = T[1];
template <class T> __device__ T tex1Dfetch(const T *t, int i) { return t[i]; }
template <class T> __device__ T tex1Dfetch(cudaTextureObject_t t, int i) { return ((const T *)t)[i]; }
#define TEXTURES(Texture) \
    template <class T> __device__ T tex1D(Texture t, float x) { return (T)read_imagef(t, 0, x); } \
    template <class T> __device__ T tex2D(Texture t, float x, float y) { return (T)read_imagef(t, 0, make_float2(x, y)); } \
    template <class T> __device__ T tex3D(Texture t, float x, float y, float z) { return (T)read_imagef(t, 0, make_float3(x, y, z)); }
TEXTURES(const T *) TEXTURES(cudaTextureObject_t)
enum { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
template <class T> __device__ T surf2Dread(cudaSurfaceObject_t s, int x, int y, int = 0) { return tex2D<T>(s, x / sizeof(T), y); }
template <class T> __device__ void surf2Dread(T *value, cudaSurfaceObject_t s, int x, int y, int = 0) { *value = surf2Dread<T>(s, x, y); }
template <class T> __device__ void surf2Dwrite(T value, cudaSurfaceObject_t s, int x, int y, int = 0) {
    write_imagef(s, make_int2(x / sizeof(T), y), value);
}

// cuRAND's default generator has a state of 48 bytes.
typedef struct { uint4 words[3]; } curandState, curandState_t, curandStateXORWOW_t;
__device__ void curand_init(size_t seed, size_t sequence, size_t offset, curandState *s) { s->words[0].x = (seed + sequence) * 0x9e3779b9; }
__device__ unsigned curand(curandState *s) { return s->words[0].x ^= s->words[0].x << 13; }
__device__ float curand_uniform(curandState *s) { return curand(s) * 0x1p-32f; }
__device__ double curand_uniform_double(curandState *s) { return curand(s) * 0x1p-32; }
__device__ float curand_normal(curandState *s) { return sqrtf(logf(curand_uniform(s))); }

namespace std {
template <bool B, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool B, class T, class F> struct conditional { typedef F type; };
template <class T, class F> struct conditional<true, T, F> { typedef T type; };
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <class T> struct numeric_limits {
    static constexpr T max() { return INT_MAX; }
    static constexpr T infinity() { return INT_MAX; }
    static constexpr T min() { return INT_MIN; }
    static constexpr T lowest() { return INT_MIN; }
    static constexpr T epsilon() { return FLT_MIN; }
};
template <class T> constexpr void swap(T &a, T &b) { T first = a; a = b; b = first; }
}
namespace cuda { namespace std = ::std; }

// CuPy puts Thrust's complex in the global namespace.
template <class T> struct complex {
    T re, im;
    constexpr complex(T r = 0, T i = 0) : re(r), im(i) {}
    constexpr T real() const { return re; }
    constexpr T imag() const { return im; }
    constexpr complex operator+(complex b) const { return complex(re + b.re, im + b.im); }
    constexpr complex operator-(complex b) const { return complex(re - b.re, im - b.im); }
    constexpr complex operator*(complex b) const { return complex(re * b.re - im * b.im, re * b.im + im * b.re); }
    constexpr complex operator/(complex b) const { return *this * conj(b) * (1 / norm(b)); }
    constexpr void operator+=(complex b) { *this = *this + b; }
    constexpr void operator*=(complex b) { *this = *this * b; }
};
template <class T> constexpr complex<T> operator*(T a, complex<T> b) { return complex<T>(a * b.re, a * b.im); }
template <class T> constexpr complex<T> conj(complex<T> a) { return complex<T>(a.re, -a.im); }
template <class T> constexpr T norm(complex<T> a) { return a.re * a.re + a.im * a.im; }
template <class T> constexpr T abs(complex<T> a) { return sqrt(norm(a)); }
namespace thrust { using ::complex; }
typedef float2 cuComplex, cuFloatComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;

namespace cooperative_groups {
struct thread_block {
    __device__ void sync() const { __syncthreads(); }
    __device__ unsigned thread_rank() const { return get_local_linear_id(); }
    __device__ unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
    __device__ unsigned num_threads() const { return size(); }
    __device__ dim3 thread_index() const { return threadIdx; }
    __device__ dim3 group_index() const { return blockIdx; }
    __device__ dim3 group_dim() const { return blockDim; }
};
struct grid_group {
    __device__ void sync() const { __syncthreads(); }
    __device__ size_t thread_rank() const { return blockIdx.x * blockDim.x + threadIdx.x; }
    __device__ size_t size() const { return gridDim.x * blockDim.x; }
    __device__ size_t num_threads() const { return size(); }
};
template <unsigned N> struct thread_block_tile {
    __device__ void sync() const { __syncwarp(); }
    __device__ unsigned thread_rank() const { return get_local_linear_id() % N; }
    __device__ unsigned meta_group_rank() const { return get_local_linear_id() / N; }
    constexpr unsigned size() const { return N; }
    template <class T> __device__ T shfl(T x, int) const { return __shfl(x); }
    template <class T> __device__ T shfl_up(T x, int) const { return __shfl(x); }
    template <class T> __device__ T shfl_down(T x, int) const { return __shfl(x); }
    template <class T> __device__ T shfl_xor(T x, int) const { return __shfl(x); }
};
template <class T> struct plus {};
template <class T> struct less {};
template <class T> struct greater {};
template <class Group, class T, class Operation> __device__ T reduce(Group, T x, Operation) { return __shfl(x); }
__device__ thread_block this_thread_block() { return {}; }
__device__ grid_group this_grid() { return {}; }
template <unsigned N> __device__ thread_block_tile<N> tiled_partition(thread_block) { return {}; }
template <class Group> __device__ void sync(Group g) { g.sync(); }
}
