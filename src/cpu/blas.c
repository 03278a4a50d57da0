#include "cpu/blas.h"

#include <dlfcn.h>

#include "base/library.h"

gb_blas_functions gb_blas;

static gb_status open_library(void) {
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library) return GB_FAIL("matrix products on the CPU need OpenBLAS: %s", dlerror());
    gb_blas = (gb_blas_functions){dlsym(library, "cblas_sgemm"), dlsym(library, "cblas_dgemm"),
                                  dlsym(library, "cblas_sgemv"), dlsym(library, "cblas_dgemv"), library};
    return GB_OK;
}

gb_status gb_open_blas(void) {
    static _Atomic bool opened;
    return gb_open_once(&opened, open_library);
}
