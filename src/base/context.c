/* context.c: opens and closes a context, and finds its devices. */
#include "base/context.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/launcher.h"
#include "base/library.h"
#include "base/util.h"

struct gb_kept_text {
    struct gb_kept_text *next;
    char *text;
};

void gb_open_context(gb_context *context, const gb_backend *host_backend) {
    memset(context, 0, sizeof *context);
    context->gpu_count = -1;
    context->host = (gb_device){.name = "cpu", .ordinal = -1, .context = context, .backend = host_backend};
}

void gb_close_context(gb_context *context) {
    if (!context->ends_with_process) {
        gb_stop_gpus(context);
        gb_storage_release(context->uploading[0]); /* an abandoned coroutine may have begun an upload */
        gb_storage_release(context->uploading[1]);
        for (int i = 0; i < context->gpu_count; i++) gb_close_pool(&context->gpus[i]);
        free(context->gpus);
    }
    gb_close_pool(&context->host);
    if (context->host.started) context->host.backend->stop(&context->host);
    while (context->texts) {
        struct gb_kept_text *kept = context->texts;
        context->texts = kept->next;
        free(kept->text);
        free(kept);
    }
}

gb_status gb_keep_text(gb_context *context, char *text) {
    struct gb_kept_text *kept = text ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        free(text);
        return GB_FAIL_MEMORY("out of memory");
    }
    *kept = (struct gb_kept_text){context->texts, text};
    context->texts = kept;
    return GB_OK;
}

static const gb_cuda_exports *open_cuda(void) {
    return gb_open_sibling("libgibbous-cuda.so", "gb_cuda", false);
}

const gb_backend *gb_gpu_backend(void) {
    const gb_cuda_exports *cuda = open_cuda();
    return cuda ? cuda->backend : NULL;
}

/* Finding none is not a failure, but leaves the reason in gb_message(). */
static gb_status find_gpus(gb_context *context) {
    if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
        gb_set_message("no NVIDIA driver is installed (libcuda.so.1 was not found); install one to use a GPU");
        return GB_OK;
    }
    const gb_cuda_exports *cuda = open_cuda();
    if (!cuda)
        return GB_FAIL("the CUDA back end is missing; install the CUDA toolkit and build again (%s)",
                       dlerror());
    int count = 0;
    GB_TRY(cuda->count_devices(&count));
    if (count == 0) return GB_OK;
    count = (int)gb_min(count, GB_MAX_GPUS);
    context->gpus_seen = count;
    context->gpus = calloc(count, sizeof *context->gpus);
    if (!context->gpus) return GB_FAIL_MEMORY("out of memory");
    for (int i = 0; i < count; i++) {
        if (cuda->check_device(i) != GB_OK) continue;
        gb_device *gpu = &context->gpus[context->gpu_count++];
        gpu->ordinal = i;
        gpu->context = context;
        gpu->backend = cuda->backend;
        snprintf(gpu->name, sizeof gpu->name, "cuda:%d", i);
    }
    return context->gpu_count > 0 ? GB_OK : GB_ERROR; /* with the last one's message */
}

int gb_gpu_count(gb_context *context) {
    if (context->gpu_count >= 0) return context->gpu_count;
    context->gpu_count = 0;
    context->gpu_is_broken = find_gpus(context) != GB_OK;
    if (context->gpu_count == 0) snprintf(context->why_no_gpu, sizeof context->why_no_gpu, "%s", gb_message());
    return context->gpu_count;
}

const char *gb_why_no_gpu(gb_context *context) {
    return gb_gpu_count(context) == 0 ? context->why_no_gpu : NULL;
}

/* The ranks that a launcher starts on one machine take its GPUs in turn. There must be one. */
static gb_device *own_gpu(gb_context *context) {
    return &context->gpus[gb_find_launcher().local_rank % context->gpu_count];
}

static gb_status find_numbered_gpu(gb_context *context, const char *name, long ordinal, gb_device **device) {
    for (int i = 0; i < context->gpu_count; i++) {
        if (context->gpus[i].ordinal != ordinal) continue;
        *device = &context->gpus[i];
        return GB_OK;
    }
    if (ordinal < context->gpus_seen && open_cuda()->check_device((int)ordinal) != GB_OK)
        return GB_FAIL("cannot use device \"%s\": %s", name, gb_message());
    return GB_FAIL("cannot use device \"%s\": the last GPU is %s", name,
                   context->gpus[context->gpu_count - 1].name);
}

gb_status gb_find_device(gb_context *context, const char *name, gb_device **device) {
    if (strcmp(name, "cpu") == 0) {
        *device = &context->host;
        return GB_OK;
    }
    const char *number = strncmp(name, "cuda:", 5) == 0 ? strchr(name, ':') + 1 : "";
    bool numbered = *number && strspn(number, "0123456789") == strlen(number);
    if (!numbered && strcmp(name, "cuda") != 0)
        return GB_FAIL("device must be \"cpu\", \"cuda\" or \"cuda:N\", got \"%s\"", name);
    if (gb_gpu_count(context) == 0) return GB_FAIL("cannot use device \"%s\": %s", name, context->why_no_gpu);
    if (numbered) return find_numbered_gpu(context, name, strtol(number, NULL, 10), device);
    gb_device *usual = context->default_device;
    *device = usual && !gb_is_host(usual) ? usual : own_gpu(context);
    return GB_OK;
}

static gb_status choose_default_device(gb_context *context) {
    const char *name = getenv("GIBBOUS_DEVICE");
    if (name && *name) {
        if (gb_find_device(context, name, &context->default_device) == GB_OK) return GB_OK;
        return GB_FAIL("GIBBOUS_DEVICE: %s", gb_message());
    }
    context->default_device = gb_gpu_count(context) > 0 ? own_gpu(context) : &context->host;
    if (context->gpu_is_broken) fprintf(stderr, "gibbous: running on the CPU: %s\n", context->why_no_gpu);
    return GB_OK;
}

gb_status gb_default_device(gb_context *context, gb_device **device) {
    if (!context->default_device) GB_TRY(choose_default_device(context));
    *device = context->default_device;
    return GB_OK;
}

void gb_trim_pools(gb_context *context) {
    gb_trim_pool(&context->host);
    for (int i = 0; i < context->gpu_count; i++) gb_trim_pool(&context->gpus[i]);
}

void gb_stop_gpus(gb_context *context) {
    gb_trim_pools(context);
    for (int i = 0; i < context->gpu_count; i++) {
        gb_device *gpu = &context->gpus[i];
        if (!gpu->started) continue;
        gpu->backend->stop(gpu);
        context->counters.bytes_in_use -= gpu->pool.in_use;
        gpu->pool.in_use = 0;
        gpu->started = false;
        gpu->lost = false;
        gpu->epoch++;
    }
}

gb_status gb_wait_all(gb_context *context) {
    if (context->host.started) GB_TRY(gb_wait(&context->host));
    for (int i = 0; i < context->gpu_count; i++)
        if (context->gpus[i].started && !context->gpus[i].lost) GB_TRY(gb_wait(&context->gpus[i]));
    return GB_OK;
}
