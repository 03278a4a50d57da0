/* feeder.c: large uploads, on a stream of their own. One thread copies memory at a fifth of the bus's speed, so
 * a team fills pinned slots, two for each member: one is filled while the other crosses the bus. */
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/gpu.h"

enum { MOST_MEMBERS = 12, SLOT_BYTES = 2 << 20 };

typedef struct gb_feeder {
    int ordinal, members;
    cudaStream_t stream;
    cudaEvent_t handover, crossed[MOST_MEMBERS][2];
    int turns[MOST_MEMBERS];
    char *slots;
    pthread_t leader;
    sem_t ordered, done;
    bool busy;
    char *to; /* NULL tells the leader to stop */
    const char *from;
    int64_t bytes;
    _Atomic cudaError_t error;
} feeder;

static void send_part(feeder *f, int member, int64_t first, int64_t bytes) {
    int turn = f->turns[member] ^= 1;
    char *slot = f->slots + (int64_t)(2 * member + turn) * SLOT_BYTES;
    cudaError_t error = cudaEventSynchronize(f->crossed[member][turn]);
    memcpy(slot, f->from + first, bytes);
    if (!error) error = cudaMemcpyAsync(f->to + first, slot, bytes, cudaMemcpyHostToDevice, f->stream);
    if (!error) error = cudaEventRecord(f->crossed[member][turn], f->stream);
    if (error) f->error = error;
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
    } /* a signal woke it */
}

static void *lead(void *argument) {
    feeder *f = argument;
    for (await(&f->ordered); f->to; await(&f->ordered)) {
        int64_t parts = gb_round_up(gb_ceil_div(f->bytes, SLOT_BYTES), f->members),
                size = gb_round_up(gb_ceil_div(f->bytes, parts), 4096);
#pragma omp parallel num_threads(f->members)
        {
            cudaSetDevice(f->ordinal);
#pragma omp for schedule(dynamic)
            for (int64_t first = 0; first < f->bytes; first += size)
                send_part(f, omp_get_thread_num(), first, gb_min(size, f->bytes - first));
        }
        sem_post(&f->done);
    }
    return NULL;
}

/* Accepts what a failed `create` leaves. */
static void destroy(feeder *f) {
    if (f->stream) cudaStreamSynchronize(f->stream); /* the last slots may still be crossing */
    if (f->slots) cudaFreeHost(f->slots);
    for (int i = 0; i < 2 * f->members; i++)
        if (f->crossed[i / 2][i % 2]) cudaEventDestroy(f->crossed[i / 2][i % 2]);
    if (f->handover) cudaEventDestroy(f->handover);
    if (f->stream) cudaStreamDestroy(f->stream);
    free(f);
}

static gb_status create(feeder *f) {
    GB_CUDA(cudaStreamCreateWithFlags(&f->stream, cudaStreamNonBlocking));
    GB_CUDA(cudaEventCreateWithFlags(&f->handover, cudaEventDisableTiming));
    for (int i = 0; i < 2 * f->members; i++)
        GB_CUDA(cudaEventCreateWithFlags(&f->crossed[i / 2][i % 2], cudaEventDisableTiming));
    GB_CUDA(cudaHostAlloc((void **)&f->slots, (size_t)2 * f->members * SLOT_BYTES, cudaHostAllocDefault));
    sem_init(&f->ordered, 0, 0), sem_init(&f->done, 0, 0);
    int error = pthread_create(&f->leader, NULL, lead, f);
    return error ? GB_FAIL("cannot start a thread: %s", strerror(error)) : GB_OK;
}

static gb_status follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
    GB_CUDA(cudaEventRecord(event, earlier));
    return gb_cuda_status(cudaStreamWaitEvent(later, event, 0));
}

gb_status gb_gpu_end_upload(gb_device *device) {
    gb_gpu *gpu = gb_use_gpu(device);
    feeder *f = gpu->feeder;
    if (!f || !f->busy) return GB_OK;
    await(&f->done);
    f->busy = false;
    GB_TRY(follow(gpu->stream, f->stream, f->handover));
    return gb_cuda_status(f->error);
}

gb_status gb_gpu_begin_upload(gb_device *device, void *to, const void *host, int64_t bytes) {
    GB_TRY(gb_gpu_end_upload(device));
    gb_gpu *gpu = gb_use_gpu(device);
    feeder *f = gpu->feeder;
    if (!f) {
        if (!(f = calloc(1, sizeof *f))) return GB_FAIL_MEMORY("out of memory");
        f->ordinal = device->ordinal, f->members = (int)gb_min(omp_get_max_threads(), MOST_MEMBERS);
        gb_status status = create(f);
        if (status != GB_OK) {
            destroy(f);
            return status;
        }
        gpu->feeder = f;
    }
    GB_TRY(follow(f->stream, gpu->stream, f->handover));
    f->to = to, f->from = host, f->bytes = bytes, f->busy = true;
    f->error = cudaSuccess;
    sem_post(&f->ordered);
    return GB_OK;
}

void gb_gpu_close_feeder(gb_gpu *gpu) {
    feeder *f = gpu->feeder;
    if (!f) return;
    if (f->busy) await(&f->done);
    f->to = NULL;
    sem_post(&f->ordered);
    pthread_join(f->leader, NULL);
    destroy(f);
}
