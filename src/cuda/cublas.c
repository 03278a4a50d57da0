/* cublas.c: matrix products. cuBLAS takes up to half a second to load, so it is opened at the first one. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/library.h"
#include "base/util.h"
#include "cuda/gpu.h"
#include "routines/linalg/blas_layout.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(cublasCreate_v2) X(cublasDestroy_v2) X(cublasSetStream_v2) X(cublasSetWorkspace_v2) X(cublasGemmEx) \
    X(cublasGemmStridedBatchedEx) X(cublasGetStatusString)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
static struct { FUNCTIONS(DECLARE) } cublas;

#define WORKSPACE_BYTES (32 * GB_MIB)

static gb_status check(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) return GB_OK;
    GB_CUDA(cudaPeekAtLastError()); /* such as a lost device, which is then the cause */
    gb_set_message("cuBLAS failed: %s", cublas.cublasGetStatusString(status));
    return status == CUBLAS_STATUS_ALLOC_FAILED ? GB_NO_MEMORY : GB_ERROR;
}

static gb_status open_library(void) {
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        return GB_FAIL("matrix products on the GPU need cuBLAS, from the CUDA toolkit: %s", dlerror());
#define RESOLVE(name) cublas.name = dlsym(library, #name);
    FUNCTIONS(RESOLVE)
    return GB_OK;
}

/* A workspace of its own keeps cuBLAS from allocating while a graph is captured. */
static gb_status create_handle(gb_device *device, gb_gpu *gpu) {
    static _Atomic bool opened;
    GB_TRY(gb_open_once(&opened, open_library));
    size_t free_bytes, total_bytes;
    GB_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (free_bytes < 1024 * GB_MIB) gb_trim_pool(device);
    if (!gpu->cublas_workspace) {
        void *workspace;
        GB_CUDA(cudaMalloc(&workspace, WORKSPACE_BYTES));
        gpu->cublas_workspace = workspace;
    }
    cublasHandle_t handle;
    GB_TRY(check(cublas.cublasCreate_v2(&handle)));
    gpu->cublas = handle;
    GB_TRY(check(cublas.cublasSetStream_v2(handle, gpu->stream)));
    return check(cublas.cublasSetWorkspace_v2(handle, gpu->cublas_workspace, WORKSPACE_BYTES));
}

void gb_gpu_close_cublas(gb_gpu *gpu) {
    if (gpu->cublas) cublas.cublasDestroy_v2(gpu->cublas);
    if (gpu->cublas_workspace) cudaFree(gpu->cublas_workspace);
}

/* cuBLAS is column-major, so it is asked for the transposed product, b' a'. */
gb_status gb_gpu_matmul(gb_device *device, const gb_tensor *a, const gb_tensor *b, const gb_tensor *c,
                        double alpha, double beta, bool tf32) {
    gb_gpu *gpu = gb_use_gpu(device);
    if (!gpu->cublas) GB_TRY(create_handle(device, gpu));
    if (c->shape.size[0] > INT32_MAX) return GB_FAIL("a batch may have at most %d matrices", INT32_MAX);
    gb_blas_matrix left = gb_blas_layout(a), right = gb_blas_layout(b);
    cublasOperation_t op_a = left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                      op_b = right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    int batch = (int)c->shape.size[0], m = (int)c->shape.size[1], n = (int)c->shape.size[2],
        k = (int)a->shape.size[2];
    int lda = (int)left.leading, ldb = (int)right.leading, ldc = (int)gb_blas_layout(c).leading;
    cudaDataType type = c->dtype == GB_F32 ? CUDA_R_32F : CUDA_R_64F;
    cublasComputeType_t compute = c->dtype == GB_F64 ? CUBLAS_COMPUTE_64F
                                  : tf32             ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                     : CUBLAS_COMPUTE_32F;
    gb_scalar new_part = gb_convert((gb_scalar){.f64 = alpha}, GB_F64, c->dtype),
              old_part = gb_convert((gb_scalar){.f64 = beta}, GB_F64, c->dtype);
    if (batch == 1)
        return check(cublas.cublasGemmEx(gpu->cublas, op_b, op_a, n, m, k, &new_part, gb_data(b), type, ldb,
                                         gb_data(a), type, lda, &old_part, gb_data(c), type, ldc, compute,
                                         CUBLAS_GEMM_DEFAULT));
    return check(cublas.cublasGemmStridedBatchedEx(
        gpu->cublas, op_b, op_a, n, m, k, &new_part, gb_data(b), type, ldb, b->stride[0], gb_data(a), type, lda,
        a->stride[0], &old_part, gb_data(c), type, ldc, c->stride[0], batch, compute, CUBLAS_GEMM_DEFAULT));
}
