# Finds the CUDA toolkit. NVCC is left empty, with the reason in WHY_NO_CUDA, if there is none that will do.

OLDEST_CUDA := 12
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(realpath $(shell command -v nvcc || echo /usr/local/cuda/bin/nvcc)))
NVCC := $(if $(CUDA_HOME),$(wildcard $(CUDA_HOME)/bin/nvcc))
CUDA_RELEASE := $(if $(NVCC),$(shell $(NVCC) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p'))
CUDA_MAJOR := $(firstword $(subst ., ,$(CUDA_RELEASE)))

ifeq ($(NVCC),)
WHY_NO_CUDA := No CUDA toolkit (nvcc) was found
else ifeq ($(shell test 0$(CUDA_MAJOR) -ge $(OLDEST_CUDA) && echo yes),)
WHY_NO_CUDA := The GPU needs CUDA $(OLDEST_CUDA).0 or later, and $(NVCC) is release $(or $(CUDA_RELEASE),unknown)
override NVCC :=
else

# NVIDIA's installer and conda-forge keep the headers and libraries under targets/, and Debian among its own.
CUDA_ROOTS := $(CUDA_HOME)/targets/$(shell uname -m)-linux $(CUDA_HOME)/targets/sbsa-linux $(CUDA_HOME)
LIB_FOLDERS := $(CUDA_ROOTS:%=%/lib) $(CUDA_HOME)/lib64 $(CUDA_HOME)/lib/$(shell $(CC) -print-multiarch)
folder_with = $(patsubst %/$1,%,$(firstword $(wildcard $(2:%=%/$1))))
CUDA_INCLUDE := $(or $(call folder_with,cuda_runtime_api.h,$(CUDA_ROOTS:%=%/include)),$(CUDA_HOME)/include)
CUDA_LIB := $(or $(call folder_with,libcudart_static.a,$(LIB_FOLDERS)),$(CUDA_HOME)/lib)
CUDA_INCLUDES := $(if $(filter /usr/include,$(CUDA_INCLUDE)),,-isystem $(CUDA_INCLUDE)) -DGB_CUDA_INCLUDE='"$(CUDA_INCLUDE)"'

# Machine code runs on the later chips of its generation, so each generation's first is enough: of sm_100, sm_103,
# sm_120 and sm_121, that leaves sm_100 and sm_120. All from Hopper on are assembled from one PTX, which is kept
# for chips that the toolkit does not know.
LATER_CHIPS := $(shell $(NVCC) --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$$/\1/p' | sort -n | \
                 awk '$$1 >= 90 && !seen[int($$1 / 10)]++ { printf "sm_%s,", $$1 }')
CUDA_ARCH ?= -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=[$(LATER_CHIPS)compute_90]

endif
