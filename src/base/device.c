#include "base/device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cpu/cpu.h"

enum { MAX_GPUS = 16 };

static gb_device devices[1 + MAX_GPUS];
static gb_device *default_device;
static int gpu_count = -1;
static char why_no_gpu[512];
static bool gpu_is_broken; /* a driver is installed, but refuses */

gb_device *gb_host(void) {
    if (!devices[0].backend) devices[0] = (gb_device){.name = "cpu", .ordinal = -1, .backend = &gb_cpu_backend};
    return &devices[0];
}

const void *gb_open_sibling(const char *file, const char *symbol, bool global) {
    Dl_info self;
    char path[4096];
    dladdr(devices, &self);
    const char *slash = strrchr(self.dli_fname, '/');
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - self.dli_fname) : 0, self.dli_fname, file);
    void *library = dlopen(path, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));
    return library ? dlsym(library, symbol) : NULL;
}

static const gb_cuda_exports *open_cuda(void) {
    return gb_open_sibling("libgibbous-cuda.so", "gb_cuda", false);
}

const gb_backend *gb_gpu_backend(void) {
    const gb_cuda_exports *cuda = open_cuda();
    return cuda ? cuda->backend : NULL;
}

static gb_status find_gpus(const gb_backend **backend, int *count) {
    if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
        gb_set_message("no NVIDIA driver is installed (libcuda.so.1 was not found); install one to use a GPU");
        return GB_OK;
    }
    const gb_cuda_exports *cuda = open_cuda();
    if (!cuda)
        return GB_FAIL("the CUDA back end is missing; install the CUDA toolkit and build again (%s)",
                       dlerror());
    *backend = cuda->backend;
    return cuda->count_devices(count);
}

int gb_gpu_count(void) {
    if (gpu_count >= 0) return gpu_count;
    const gb_backend *backend = NULL;
    int count = 0;
    gpu_is_broken = find_gpus(&backend, &count) != GB_OK;
    gpu_count = gpu_is_broken ? 0 : (int)gb_min(count, MAX_GPUS);
    if (gpu_count == 0) snprintf(why_no_gpu, sizeof why_no_gpu, "%s", gb_message());
    for (int i = 0; i < gpu_count; i++) {
        devices[1 + i] = (gb_device){.ordinal = i, .backend = backend};
        snprintf(devices[1 + i].name, sizeof devices[0].name, "cuda:%d", i);
    }
    return gpu_count;
}

const char *gb_why_no_gpu(void) { return gb_gpu_count() == 0 ? why_no_gpu : NULL; }

/* The ranks that mpirun starts on one machine take its GPUs in turn. */
static long own_gpu(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    return rank && gb_gpu_count() > 0 ? (long)(strtoul(rank, NULL, 10) % gpu_count) : 0;
}

gb_status gb_find_device(const char *name, gb_device **device) {
    if (strcmp(name, "cpu") == 0) {
        *device = gb_host();
        return GB_OK;
    }
    long ordinal = default_device && !gb_is_host(default_device) ? default_device->ordinal : own_gpu();
    const char *number = strncmp(name, "cuda:", 5) == 0 ? strchr(name, ':') + 1 : "";
    if (*number && strspn(number, "0123456789") == strlen(number))
        ordinal = strtol(number, NULL, 10);
    else if (strcmp(name, "cuda") != 0)
        return GB_FAIL("device must be \"cpu\", \"cuda\" or \"cuda:N\", got \"%s\"", name);
    if (gb_gpu_count() == 0) return GB_FAIL("cannot use device \"%s\": %s", name, why_no_gpu);
    if (ordinal >= gpu_count)
        return GB_FAIL("cannot use device \"%s\": the last GPU is cuda:%d", name, gpu_count - 1);
    *device = &devices[1 + ordinal];
    return GB_OK;
}

gb_status gb_default_device(gb_device **device) {
    if (!default_device) {
        const char *name = getenv("GIBBOUS_DEVICE");
        if (name && *name) {
            if (gb_find_device(name, &default_device) != GB_OK)
                return GB_FAIL("GIBBOUS_DEVICE: %s", gb_message());
        } else {
            default_device = gb_gpu_count() > 0 ? &devices[1 + own_gpu()] : gb_host();
            if (gpu_is_broken) fprintf(stderr, "gibbous: running on the CPU: %s\n", why_no_gpu);
        }
    }
    *device = default_device;
    return GB_OK;
}

void gb_set_default_device(gb_device *device) { default_device = device; }

gb_status gb_start_device(gb_device *device) {
    if (device->started) return GB_OK;
    GB_TRY(device->backend->start(device));
    device->result = (gb_storage){.device = device,
                                  .data = &device->mailbox->result,
                                  .bytes = sizeof(gb_scalar),
                                  .epoch = device->epoch,
                                  .filled = true,
                                  .ownership = GB_REACHABLE};
    device->started = true;
    return GB_OK;
}

void gb_trim_pools(void) {
    for (int i = 0; i < GB_COUNT(devices); i++)
        if (devices[i].started) gb_trim_pool(&devices[i]);
}

void gb_stop_devices(void) {
    gb_trim_pools();
    for (int i = 1; i <= gpu_count; i++) {
        gb_device *device = &devices[i];
        if (!device->started) continue;
        device->backend->stop(device);
        gb_counters.bytes_in_use -= device->pool.in_use;
        device->pool.in_use = 0;
        device->started = device->lost = false;
        device->epoch++;
    }
}

gb_status gb_check_fault(gb_device *device) {
    gb_fault fault = device->mailbox->fault;
    if (fault.kind == GB_NO_FAULT) return GB_OK;
    device->mailbox->fault = (gb_fault){0};
    const char *when = gb_is_host(device) ? "" : " (in an earlier operation: the GPU reports at the next wait)";
    if (fault.kind == GB_BAD_RATE) return GB_FAIL("Poisson rates must be finite and not negative%s", when);
    if (fault.value == 0)
        return GB_FAIL("index must be a whole number in 1..%lld, got 0 or a fraction%s", fault.limit, when);
    return GB_FAIL("index must be in 1..%lld, got %lld%s", fault.limit, fault.value, when);
}

gb_status gb_wait(gb_device *device) {
    GB_TRY(device->backend->wait(device));
    return gb_check_fault(device);
}

gb_status gb_wait_all(void) {
    for (int i = 0; i < GB_COUNT(devices); i++)
        if (devices[i].started && !devices[i].lost) GB_TRY(gb_wait(&devices[i]));
    return GB_OK;
}
