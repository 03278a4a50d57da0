/* emulator.c: a Lua module that needs no GPU. Once it is required, a scan on the CPU is compiled to one kernel
 * as it would be on a GPU, and that kernel is built by the C++ compiler and run by cuda.cuh. Run it from the
 * project's root. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bind/bind.h"
#include "step/looper.h"

#define COMPILE                                                                                                \
    "c++ -std=c++17 -O0 -w -shared -fPIC -fwrapv -Ikernels -include tools/emulator/cuda.cuh -x c++ - -o "

static gb_chip describe(gb_device *device) { return (gb_chip){132, 227 << 10}; }

static gb_status load(gb_device *device, const char *source, int blocks, int shared_bytes, void **function) {
    static int count;
    char path[64], command[256];
    snprintf(path, sizeof path, "/tmp/gibbous-emulator-%d-%d.so", getpid(), count++);
    snprintf(command, sizeof command, COMPILE "%s", path);
    FILE *compiler = popen(command, "w"); // NOLINT(cert-env33-c)
    if (!compiler) return GB_FAIL("cannot start the C++ compiler");
    fprintf(compiler, "%s\nGB_EMULATE\n", source);
    if (pclose(compiler) != 0) return GB_FAIL("the kernel does not compile:\n%s", source);
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    if (!library) return GB_FAIL("%s", dlerror());
    *function = dlsym(library, "gb_emulate");
    device->context->counters.kernels_compiled++;
    return GB_OK;
}

static gb_status launch(gb_device *device, const gb_step_launch *l) {
    memset(l->scratch, 0, l->scratch_bytes);
    ((void (*)(const void *, int, int))l->function)(l->arguments, l->blocks, l->shared_bytes);
    return GB_OK;
}

int luaopen_emulator(lua_State *L) {
    static const struct gb_looper looper = {describe, load, launch};
    static gb_backend emulating;
    emulating = *gb_host(L)->backend;
    emulating.looper = &looper;
    gb_host(L)->backend = &emulating;
    return 0;
}
