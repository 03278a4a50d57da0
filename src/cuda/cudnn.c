/* cudnn.c: convolutions by cuDNN, which is opened at the first one.
 *
 * A convolution gets the first engine, in the order of cuDNN's heuristics, that is deterministic, keeps the
 * precision and fits the workspace. Nothing is timed, so every run makes the same choice. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"
#include "base/util.h"
#include "cuda/cudnn_abi.h"
#include "cuda/gpu.h"
#include "cuda/nn.h"

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
static struct { CUDNN_FUNCTIONS(DECLARE) } cudnn;

enum { MOST_ENGINES = 64, MOST_NOTES = 32 };

static const int64_t TENSOR_IDS[GB_CONV_TENSORS] = {'x', 'w', 'y'};

typedef struct {
    gb_convolution key;
    void *descriptor; /* NULL if no engine will do */
    int64_t workspace;
} plan;

/* A GPU's `cudnn`. */
typedef struct {
    void *handle;
    void *plans; /* a tsearch tree */
} state;

static gb_status open_library(void) {
    static char failure[256]; /* searching for it again would slow every convolution */
    void *library = *failure ? NULL : dlopen(CUDNN_LIBRARY, RTLD_LAZY);
    if (!library) {
        if (!*failure) snprintf(failure, sizeof failure, "%s", dlerror());
        return GB_FAIL("%s; install cuDNN 9, or add its folder to LD_LIBRARY_PATH", failure);
    }
    /* cuDNN may bring a cuBLASLt of its own, and cuBLAS works only with the one that it came with. */
    char cublas[32];
    snprintf(cublas, sizeof cublas, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    dlopen(cublas, RTLD_LAZY);
#define RESOLVE(result, name, ...) cudnn.name = dlsym(library, #name);
    CUDNN_FUNCTIONS(RESOLVE)
    return GB_OK;
}

bool gb_gpu_has_cudnn(void) {
    static _Atomic bool opened;
    return gb_open_once(&opened, open_library) == GB_OK;
}

static gb_status check(int status) {
    if (status == 0) return GB_OK;
    gb_set_message("cuDNN failed: %s; {method = \"unfold\"} works without it",
                   cudnn.cudnnGetErrorString(status));
    return status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ? GB_NO_MEMORY : GB_ERROR;
}

/* Descriptors that are destroyed together. After a failure, which `status` keeps, nothing more is done. */
typedef struct {
    int status, count;
    void *made[MOST_ENGINES + 1];
} builder;

typedef struct {
    int name, type;
    int64_t count;
    const void *values;
} attribute;

static void *create(builder *b, int kind) {
    if (b->status == 0) b->status = cudnn.cudnnBackendCreateDescriptor(kind, &b->made[b->count]);
    return b->status == 0 ? b->made[b->count++] : NULL;
}

/* The attributes end with an empty one. */
static void *describe(builder *b, int kind, const attribute *a) {
    void *descriptor = create(b, kind);
    for (; a->values && b->status == 0; a++)
        b->status = cudnn.cudnnBackendSetAttribute(descriptor, a->name, a->type, a->count, a->values);
    if (b->status == 0) b->status = cudnn.cudnnBackendFinalize(descriptor);
    return descriptor;
}

/* Returns how many values there were. */
static int64_t ask(builder *b, void *descriptor, int name, int type, int64_t most, void *values) {
    int64_t count = 0;
    if (b->status == 0)
        b->status = cudnn.cudnnBackendGetAttribute(descriptor, name, type, most, &count, values);
    return b->status == 0 ? gb_min(count, most) : 0;
}

/* Returns the status. */
static int finish(builder *b) {
    while (b->count > 0) cudnn.cudnnBackendDestroyDescriptor(b->made[--b->count]);
    return b->status;
}

static gb_shape shape_of(const gb_convolution *c, gb_conv_role role) {
    gb_window_axis y = c->windows.y, x = c->windows.x;
    return (gb_shape[]){{4, {c->images, c->channels, y.size, x.size}},
                        {4, {c->filters, c->channels / c->groups, y.window, x.window}},
                        {4, {c->images, c->filters, y.count, x.count}}}[role];
}

static void *describe_tensor(builder *b, const gb_convolution *c, gb_conv_role role, int type) {
    gb_shape shape = shape_of(c, role);
    gb_tensor t = gb_layout(c->dtype, &shape);
    return describe(
        b, CUDNN_BACKEND_TENSOR_DESCRIPTOR,
        (attribute[]){{CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type},
                      {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 4, shape.size},
                      {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 4, t.stride},
                      {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &TENSOR_IDS[role]},
                      {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &(int64_t){GB_CONV_ALIGNMENT}},
                      {0}});
}

static void *describe_windows(builder *b, const gb_windows *w, int type) {
    int64_t padding[] = {w->y.padding, w->x.padding}, stride[] = {w->y.stride, w->x.stride};
    int mode = CUDNN_CROSS_CORRELATION;
    return describe(b, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                    (attribute[]){{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type},
                                  {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &mode},
                                  {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &(int64_t){2}},
                                  {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, 2, padding},
                                  {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, 2, padding},
                                  {CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, 2, (int64_t[]){1, 1}},
                                  {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, 2, stride},
                                  {0}});
}

/* Each result has an operation of its own, with its own names for the same attributes. */
static const struct operation {
    int kind, x, w, y, windows, alpha, beta;
} OPERATIONS[GB_CONV_TENSORS] = {
#define OPERATION(kind, prefix, x, w, y)                                                                       \
    {                                                                                                          \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, prefix##x, prefix##w, prefix##y,              \
            prefix##CONV_DESC, prefix##ALPHA, prefix##BETA                                                     \
    }
    OPERATION(BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DX, W, DY),
    OPERATION(BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, X, DW, DY),
    OPERATION(FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, X, W, Y),
};

/* cuDNN infers the groups from the shapes. */
static void *describe_graph(builder *b, void *handle, const gb_convolution *c) {
    const struct operation *names = &OPERATIONS[c->result];
    int type = c->dtype == GB_F32 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
    int factor = c->dtype == GB_F32 ? CUDNN_TYPE_FLOAT : CUDNN_TYPE_DOUBLE;
    gb_scalar one = gb_convert((gb_scalar){.f64 = 1}, GB_F64, c->dtype), zero = {0};
    void *x = describe_tensor(b, c, GB_CONV_X, type), *w = describe_tensor(b, c, GB_CONV_W, type),
         *y = describe_tensor(b, c, GB_CONV_Y, type), *windows = describe_windows(b, &c->windows, type);
    void *operation = describe(b, names->kind,
                               (attribute[]){{names->x, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &x},
                                             {names->w, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &w},
                                             {names->y, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &y},
                                             {names->windows, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &windows},
                                             {names->alpha, factor, 1, &one},
                                             {names->beta, factor, 1, &zero},
                                             {0}});
    return describe(b, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                    (attribute[]){{CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &operation},
                                  {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, 1, &handle},
                                  {0}});
}

static bool forbids(const gb_convolution *c, int note) {
    if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE) return c->dtype == GB_F32 && !c->tf32;
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC || note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
}

/* Sets the plan's descriptor if the engine will do. One that cannot be built is passed over, unless that is for
 * lack of memory, which must not change the choice. */
static int try_engine(void *handle, void *configuration, plan *p) {
    builder b = {0};
    int notes[MOST_NOTES];
    void *engine = create(&b, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    ask(&b, configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine);
    int64_t count =
        ask(&b, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, MOST_NOTES, notes);
    for (int i = 0; i < count; i++)
        if (forbids(&p->key, notes[i])) b.status = CUDNN_STATUS_NOT_SUPPORTED;
    void *descriptor = describe(&b, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                                (attribute[]){{CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
                                               CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &configuration},
                                              {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1, &handle},
                                              {0}});
    ask(&b, descriptor, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &p->workspace);
    if (b.status == 0 && p->workspace <= p->key.workspace) p->descriptor = b.made[--b.count];
    return finish(&b) == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ? b.status : 0;
}

static int try_engines(void *handle, void *graph, int mode, plan *p) {
    builder b = {0};
    void *configurations[MOST_ENGINES];
    void *heuristic = describe(
        &b, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
        (attribute[]){{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &graph},
                      {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode},
                      {0}});
    for (int i = 0; i < MOST_ENGINES; i++) configurations[i] = create(&b, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count = ask(&b, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                        MOST_ENGINES, configurations);
    for (int i = 0; i < count && b.status == 0 && !p->descriptor; i++)
        b.status = try_engine(handle, configurations[i], p);
    return finish(&b);
}

/* Many of cuDNN's engines index in 32 bits. */
static bool is_too_large(const gb_convolution *c) {
    gb_window_axis y = c->windows.y, x = c->windows.x;
    int64_t largest = gb_max(y.size + 2 * y.padding + y.stride, x.size + 2 * x.padding + x.stride);
    for (int role = 0; role < GB_CONV_TENSORS; role++) {
        gb_shape shape = shape_of(c, role);
        largest = gb_max(largest, gb_numel(&shape));
    }
    return largest > INT32_MAX;
}

static bool is_unsupported(int status) { return status / 1000 == CUDNN_STATUS_NOT_SUPPORTED / 1000; }

static gb_status choose_engine(void *handle, plan *p) {
    static const int modes[] = {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK};
    if (is_too_large(&p->key)) return GB_OK;
    builder b = {0};
    void *graph = describe_graph(&b, handle, &p->key);
    for (int i = 0; i < GB_COUNT(modes) && b.status == 0 && !p->descriptor; i++) {
        int status = try_engines(handle, graph, modes[i], p);
        b.status = is_unsupported(status) ? 0 : status;
    }
    return is_unsupported(finish(&b)) ? GB_OK : check(b.status);
}

static gb_status create_state(gb_device *device, gb_gpu *gpu) {
    size_t free_bytes, total_bytes;
    GB_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (free_bytes < 1024 * GB_MIB) gb_trim_pool(device);
    state *s = calloc(1, sizeof *s);
    if (!s) return GB_FAIL_MEMORY("out of memory");
    gb_status status = check(cudnn.cudnnCreate(&s->handle));
    if (status != GB_OK) return free(s), status;
    gpu->cudnn = s;
    return check(cudnn.cudnnSetStream(s->handle, gpu->stream));
}

static int compare_plans(const void *a, const void *b) { return memcmp(a, b, sizeof(gb_convolution)); }

static void free_plan(void *p) {
    if (((plan *)p)->descriptor) cudnn.cudnnBackendDestroyDescriptor(((plan *)p)->descriptor);
    free(p);
}

static gb_status find_plan(gb_device *device, const gb_convolution *c, const plan **found) {
    gb_gpu *gpu = gb_use_gpu(device);
    if (!gpu->cudnn) GB_TRY(create_state(device, gpu));
    state *s = gpu->cudnn;
    plan **node = tfind(c, &s->plans, compare_plans);
    if (node) return *found = *node, GB_OK;

    plan *p = calloc(1, sizeof *p);
    if (!p) return GB_FAIL_MEMORY("out of memory");
    p->key = *c;
    gb_status status = choose_engine(s->handle, p);
    if (status == GB_OK && !tsearch(p, &s->plans, compare_plans)) status = GB_FAIL_MEMORY("out of memory");
    if (status != GB_OK) return free_plan(p), status;
    *found = p;
    return GB_OK;
}

void gb_gpu_close_cudnn(gb_gpu *gpu) {
    state *s = gpu->cudnn;
    if (!s) return;
    tdestroy(s->plans, free_plan);
    cudnn.cudnnDestroy(s->handle);
    free(s);
}

gb_status gb_gpu_cudnn_plan(gb_device *device, const gb_convolution *c, bool *planned) {
    const plan *p;
    GB_TRY(find_plan(device, c, &p));
    *planned = p->descriptor;
    if (!*planned)
        gb_set_message("it has no deterministic engine for these sizes, this precision and this workspace");
    return GB_OK;
}

gb_status gb_gpu_cudnn_convolve(gb_device *device, const gb_convolution *c, const gb_tensor *const *tensors) {
    const plan *p;
    GB_TRY(find_plan(device, c, &p));
    void *workspace = NULL, *pointers[GB_CONV_TENSORS];
    if (p->workspace > 0) GB_TRY(gb_allocate(device, p->workspace, &workspace));
    for (int role = 0; role < GB_CONV_TENSORS; role++) pointers[role] = gb_data(tensors[role]);
    builder b = {0};
    void *arguments = describe(
        &b, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
        (attribute[]){{CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, GB_CONV_TENSORS, pointers},
                      {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, GB_CONV_TENSORS, TENSOR_IDS},
                      {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &workspace},
                      {0}});
    const state *s = gb_use_gpu(device)->cudnn;
    if (b.status == 0) b.status = cudnn.cudnnBackendExecute(s->handle, p->descriptor, arguments);
    gb_deallocate(device, workspace, p->workspace);
    return check(finish(&b));
}
