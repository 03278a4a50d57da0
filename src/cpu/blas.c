#include "cpu/blas.h"

#include <dlfcn.h>

gb_blas_functions gb_blas;

gb_status gb_open_blas(void) {
    if (gb_blas.sgemm) return GB_OK;
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library) return GB_FAIL("matrix products on the CPU need OpenBLAS: %s", dlerror());
    gb_blas = (gb_blas_functions){dlsym(library, "cblas_sgemm"), dlsym(library, "cblas_dgemm"),
                                  dlsym(library, "cblas_sgemv"), dlsym(library, "cblas_dgemv"), library};
    return GB_OK;
}
