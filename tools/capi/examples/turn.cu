// Lets tunedb pick the block of a CUDA kernel, and teaches it from each launch.
//
//     nvcc turn.cu $(pkg-config --cflags --libs tunedb)
#include <tunedb_cuda.h>

#include <cmath>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <vector>

// clang-format off
TUNEDB_WITH_SOURCE(source,
__global__ void turn(const float *in, float *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        out[x * height + y] = in[y * width + x];
})
// clang-format on

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

static void check(tunedb_status status) {
    if (status != TUNEDB_OK)
        throw std::runtime_error(tunedb_last_error());
}

int main() {
    constexpr int width = 3001, height = 2003, steps = 300;
    std::vector<float> image(width * height);
    std::iota(image.begin(), image.end(), 0.0f);
    const size_t bytes = image.size() * sizeof(float);
    float *in, *out;
    cudaEvent_t start, end;
    check(cudaMalloc(&in, bytes));
    check(cudaMalloc(&out, bytes));
    check(cudaMemcpy(in, image.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));

    tunedb_cuda_device gpu;
    tunedb_kernel kernel;
    tunedb_tuner *tuner;
    tunedb_site *site;
    check(tunedb_cuda_describe(0, &gpu));
    check(tunedb_cuda_kernel(reinterpret_cast<const void *>(turn), "turn", source, &kernel));
    check(tunedb_open(nullptr, &tuner));
    check(tunedb_prepare(tuner, &gpu.device, &kernel, nullptr, &site));

    const size_t extents[] = {width, height};
    const double args[] = {NAN, NAN, width, height};
    const tunedb_dataset dataset = tunedb_grid(2, extents);
    tunedb_launch launch = TUNEDB_INIT(tunedb_launch);
    launch.args = args;
    launch.arg_count = 4;
    tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
    for (int step = 0; step < steps; step++) {
        check(tunedb_choose_for(site, &dataset, &launch, &choice));
        const bool timed = tunedb_should_time(site, &choice);
        if (timed)
            check(cudaEventRecord(start));
        turn<<<tunedb_cuda_grid(&choice), tunedb_cuda_block(&choice)>>>(in, out, width, height);
        check(cudaGetLastError());
        if (timed) { // a host that must not wait keeps the choice, and records it later
            float milliseconds;
            check(cudaEventRecord(end));
            check(cudaEventSynchronize(end));
            check(cudaEventElapsedTime(&milliseconds, start, end));
            check(tunedb_record(site, &choice, std::llround(milliseconds * 1e6)));
        }
    }

    check(tunedb_best_for(site, &dataset, &launch, &choice));
    check(cudaMemcpy(image.data(), out, bytes, cudaMemcpyDeviceToHost));
    std::cout << "second element " << image[1] << "; best " << choice.config << " (" << choice.source << ")\n";
    check(tunedb_close(tuner));
}
