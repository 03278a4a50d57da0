# The CUDA back end: a shared object that the module opens when it first looks for a GPU.
ifneq ($(NVCC),)

CUDA_LIB := $(firstword $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/lib/$(shell $(CC) -print-multiarch)) $(CUDA_HOME)/lib)
CUDA_INCLUDES := $(if $(filter /usr,$(CUDA_HOME)),,-isystem $(CUDA_HOME)/include) -DGB_CUDA_HOME='"$(CUDA_HOME)"'
CUDA_ARCH ?= -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=[sm_90,compute_90]
KERNEL_FLAGS = -std=c++17 -O3 --fmad=false -lineinfo -Isrc -Ikernels -Xcompiler -fPIC,-fno-exceptions,-Wall $(CUDA_ARCH)
CUDA_RPATH := -Wl,-rpath,'$$ORIGIN:$(CUDA_LIB)'

CUDA_OBJECTS := $(call objects,$(wildcard kernels/*.cu kernels/*/*.cu src/cuda/*.c))

$(CUDA_MODULE): $(CUDA_OBJECTS) $(MODULE) src/cuda/exports.map
	$(CXX) -shared -fopenmp $(LDFLAGS) -Wl,-z,nodelete,--version-script=src/cuda/exports.map $(CUDA_RPATH) $(CUDA_OBJECTS) $(MODULE) \
	  -L$(CUDA_LIB) -lcudart_static -lz -ldl -lrt -lpthread -o $@

$(BUILD)/obj/%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) $(KERNEL_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/kernels/knn/hopper.o: override CUDA_ARCH := -gencode=arch=compute_90a,code=sm_90a
$(BUILD)/obj/src/cuda/%.o: private EXTRA_FLAGS := $(CUDA_INCLUDES)
$(BUILD)/obj/src/cuda/compile.o: $(wildcard kernels/shared/* kernels/templates/*)

endif
