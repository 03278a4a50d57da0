# The CUDA back end: a shared object that the module opens when it first looks for a GPU.
ifneq ($(NVCC),)

KERNEL_FLAGS = -std=c++17 -O3 --fmad=false -lineinfo -Isrc -Ikernels -Xcompiler -fPIC,-Wall $(CUDA_ARCH)
CUDA_LIBRARIES := -L$(CUDA_LIB) -lcudart_static -lz -ldl -lrt -lpthread
CUDA_RPATH := -Wl,-rpath,'$$ORIGIN:$(CUDA_LIB)'

CUDA_OBJECTS := $(call objects,$(wildcard kernels/*.cu kernels/*/*.cu src/cuda/*.c))

$(CUDA_MODULE): $(CUDA_OBJECTS) $(MODULE) src/cuda/exports.map
	$(CXX) -shared -fopenmp $(LDFLAGS) -Wl,-z,nodelete,--version-script=src/cuda/exports.map $(CUDA_RPATH) $(CUDA_OBJECTS) $(MODULE) \
	  $(CUDA_LIBRARIES) -o $@

# Objects from two toolkits must not meet, so they depend on a file that changes with it.
$(CUDA_OBJECTS): $(BUILD)/gen/toolkit
$(BUILD)/gen/toolkit: TOOLKIT := $(CUDA_HOME) $(CUDA_RELEASE) $(CUDA_ARCH)
$(BUILD)/gen/toolkit: FORCE
	@mkdir -p $(@D)
	@echo '$(TOOLKIT)' | cmp -s - $@ || echo '$(TOOLKIT)' >$@

$(BUILD)/obj/%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) $(KERNEL_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/kernels/knn/hopper.o: override CUDA_ARCH := -gencode=arch=compute_90a,code=sm_90a
$(BUILD)/obj/src/cuda/%.o: private EXTRA_FLAGS := $(CUDA_INCLUDES)
$(BUILD)/obj/src/cuda/compile.o: $(wildcard kernels/shared/* kernels/templates/*)

endif
