/* kernel_check.c: a Lua module that needs no GPU. Once it is required, every plan that runs on the CPU also has
 * its CUDA source generated and put through NVRTC, and a source that does not compile is a Lua error. */
#include <lua.h>
#include <stdlib.h>

#include "bind/bind.h"
#include "cuda/codegen.h"
#include "cuda/compile.h"
#include "step/looper.h"

enum { CHIP = 90 };

static const gb_backend *cpu;

static gb_status compile_once(const gb_plan *original, bool stepped, bool loop) {
    static gb_plan_cache seen;
    gb_plan plan = *original;
    gb_variant variant;
    bool *compiled;
    size_t bytes = gb_choose_variant(&plan, stepped, loop, &variant);
    GB_TRY(gb_plan_lookup(&seen, &plan, &variant, bytes, sizeof *compiled, (void **)&compiled));
    if (*compiled) return GB_OK;
    char *source;
    gb_bytes image = {0};
    GB_TRY(gb_generate(&plan, &variant, &source));
    gb_status status = gb_compile("gb_kernel", source, CHIP, &image, &(int64_t){0});
    if (status != GB_OK) gb_set_message("%s\n%s", gb_message(), source);
    free(source), free(image.data);
    *compiled = status == GB_OK;
    return status;
}

static gb_status compile_and_run(gb_device *device, gb_plan *plan) {
    GB_TRY(compile_once(plan, device->clock.base != NULL, false));
    if (device->clock.base && gb_can_loop(plan)) GB_TRY(compile_once(plan, true, true));
    return cpu->run_plan(device, plan);
}

static gb_chip describe(gb_device *device) { return (gb_chip){132, 227 << 10}; }

/* Loads nothing, so the scan goes on as the CPU's own. */
static gb_status compile_step(gb_device *device, const char *source, int blocks, int shared_bytes,
                              void **function) {
    gb_bytes image = {0};
    gb_status status = gb_compile("gb_kernel", source, CHIP, &image, &(int64_t){0});
    free(image.data);
    *function = NULL;
    return status;
}

int luaopen_kernel_check(lua_State *L) {
    static gb_backend checking;
    cpu = gb_host(L)->backend;
    checking = *cpu;
    static const struct gb_looper looper = {describe, compile_step};
    checking.looper = &looper;
    checking.run_plan = compile_and_run;
    gb_host(L)->backend = &checking;
    return 0;
}
