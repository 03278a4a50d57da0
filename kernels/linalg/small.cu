/* small.cu: factorisations of a whole batch of small matrices in one launch, and their determinants.
 * Contract  See factorize_small and determinant in src/routines/linalg/routines.def. The arithmetic is the
 *           CPU's.
 * Split     A block works on each matrix, with a thread for each row or column. A matrix of up to 4 x 4 has too
 *           little to share, and gets one thread. Elimination works on a copy in shared memory, if that fits.
 * Bound     Latency: each step of a factorisation waits for the one before, so only a batch fills the chip. */
#include "launch.cuh"
#include "shared/linalg/small.h"

namespace {

constexpr int WARP = 32, LARGEST_FOR_A_THREAD = 4, MOST_BLOCKS = 1 << 30, MOST_STAGED_BYTES = 40 << 10;

__global__ void __launch_bounds__(BLOCK) factorize(gb_factoring batch, bool is_shared) {
    gb_team team = {is_shared ? (int)threadIdx.x : 0, is_shared ? (int)blockDim.x : 1};
    int64_t teams = is_shared ? (int64_t)gridDim.x : (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = is_shared ? (int64_t)blockIdx.x : thread_index(); i < batch.count; i += teams)
        gb_factorize_small(team, gb_member_of(batch, i));
}

/* The same part, of `length` numbers, of some members of a batch, and its copy in shared memory. */
struct Staged {
    double *original, *copy;
    int length, members;

    /* An odd pitch puts the members in different banks. */
    __device__ double *of(int member) const { return copy + member * (length | 1); }
    __device__ double *end() const { return of(members); }

    __device__ void fetch() const {
        for (int i = threadIdx.x; i < members * length; i += blockDim.x)
            of(i / length)[i % length] = original[i];
    }

    __device__ void put_back() const {
        for (int i = threadIdx.x; i < members * length; i += blockDim.x)
            original[i] = of(i / length)[i % length];
    }
};

/* For GB_LU and GB_LU_SOLVE. A block has one matrix, or one for each thread. */
__global__ void __launch_bounds__(BLOCK) eliminate(gb_factoring batch, bool is_shared) {
    extern __shared__ double memory[];
    int64_t first = is_shared ? blockIdx.x : (int64_t)blockIdx.x * blockDim.x;
    int members = is_shared ? 1 : min(batch.count - first, (gb_i64)blockDim.x);
    bool solves = batch.kind == GB_LU_SOLVE;
    gb_factoring f = gb_member_of(batch, first);
    Staged a = {f.a, memory, (int)f.a_step, members};
    Staged pivots = {f.values, a.end(), (int)f.values_step, members};
    Staged b = {f.b, pivots.end(), solves ? (int)f.b_step : 0, members};
    a.fetch();
    pivots.fetch();
    b.fetch();
    __syncthreads();
    gb_team team = {is_shared ? (int)threadIdx.x : 0, is_shared ? (int)blockDim.x : 1};
    int own = is_shared ? 0 : threadIdx.x;
    if (own < members) {
        gb_matrix matrix = {a.of(own), f.rows, f.columns};
        int info = 0;
        if (solves)
            gb_lu_solve(team, matrix, (const int *)pivots.of(own), {b.of(own), f.rows, f.sides});
        else
            info = gb_lu(team, matrix, (int *)pivots.of(own));
        if (gb_leads(team)) f.info[own] = info;
    }
    __syncthreads();
    (solves ? b : a).put_back();
    if (!solves) pivots.put_back();
}

/* What `eliminate` needs for each matrix. */
int64_t staged_bytes(const gb_factoring &batch) {
    int64_t sides = batch.kind == GB_LU_SOLVE ? batch.b_step : 0;
    return (batch.a_step + batch.values_step + sides + 3) * sizeof(double);
}

__global__ void multiply_pivots(int64_t count, int n, double *factors, const double *pivots, bool logarithm,
                                double *result, double *signs) {
    int64_t i = thread_index();
    if (i >= count) return;
    gb_matrix matrix = {factors + i * n * n, n, n};
    result[i] = gb_determinant(matrix, (const int *)(pivots + i * n), logarithm, &signs[i]);
}

} // namespace

gb_status gb_gpu_factorize_small(gb_device *device, gb_factoring_kind kind, const gb_tensor *a,
                                 const gb_tensor *b, const gb_tensor *values, const gb_tensor *info) {
    gb_factoring batch = gb_factoring_of(kind, a, b, values, info);
    bool is_shared = gb_max(batch.rows, batch.columns) > LARGEST_FOR_A_THREAD;
    int64_t lines = kind == GB_LU_SOLVE ? batch.sides : batch.columns;
    int threads = is_shared ? (int)gb_min(gb_round_up(lines, WARP), BLOCK) : 2 * WARP;
    int64_t blocks = is_shared ? batch.count : gb_ceil_div(batch.count, threads);
    int64_t shared_bytes = staged_bytes(batch) * (is_shared ? 1 : threads);
    bool eliminates = kind == GB_LU || kind == GB_LU_SOLVE;
    if (eliminates && shared_bytes <= MOST_STAGED_BYTES && blocks <= MOST_BLOCKS)
        return launch(device, eliminate, blocks, threads, shared_bytes, batch, is_shared);
    return launch(device, factorize, gb_min(blocks, MOST_BLOCKS), threads, 0, batch, is_shared);
}

gb_status gb_gpu_determinant(gb_device *device, const gb_tensor *factors, const gb_tensor *pivots,
                             bool logarithm, const gb_tensor *result, const gb_tensor *signs) {
    return launch_each(device, multiply_pivots, gb_numel(&result->shape), (int)gb_size_from_end(factors, 1),
                       data_of<double>(factors), data_of<double>(pivots), logarithm, data_of<double>(result),
                       data_of<double>(signs));
}
