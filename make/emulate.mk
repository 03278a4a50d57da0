# Runs the GPU's code on the CPU, with tools/emulator and tools/simulator.

.PHONY: emulator-check routine-check

# The kernels of whole steps.
emulator-check: DEVICE = cpu
emulator-check: all $(BUILD)/spec/emulator.so
	@HOST_FLAGS="-l emulator" $(RUN_SPECS) $(filter spec/one_kernel%,$(SPECS))

$(BUILD)/spec/emulator.so: $(BUILD)/obj/tools/emulator/emulator.o $(MODULE)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -Wl,-z,nodelete $^ -ldl -o $@

# The module loads what lies beside it, and looks for a driver. So this folder has links to the module and its delegates, and the
# simulator under both names.
ON_SIMULATOR = LD_LIBRARY_PATH=$(abspath $(dir $(SIMULATOR))):$$LD_LIBRARY_PATH
$(SIMULATOR): $(call objects,$(wildcard tools/simulator/*.c) src/cuda/tiling.c) $(MODULE)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -Wl,-z,nodelete $^ -lm -o $@
	ln -sf $(@F) $(@D)/libcuda.so.1
	ln -sfr $(MODULE) $(DELEGATE_PROGRAMS) $(@D)/

# Hand-written routines, on that simulated GPU. Many of them sort or take running sums, so those kernels are always there.
KERNELS ?= $(wildcard $(patsubst %,kernels/%/*.cu,border clusters linalg running select signal stats umap)) \
           $(patsubst %,kernels/knn/%.cu,box_order box_search cdist lists) tools/emulator/cufft.cu
ROUTINE_SPECS := $(patsubst %,spec/%_spec.lua,linkage selection sorting indexing padding running fft signal linalg linalg_batches \
                                              stats_tests correlation knn_choice knn_model umap_layout)
EMULATED = $(patsubst %.cu,$(BUILD)/emulated/%.o,$(sort $(KERNELS) $(wildcard kernels/sort/*.cu kernels/scatter/*.cu)) tools/emulator/block.cu)
EMULATOR_INCLUDES := -Itools/emulator/include

routine-check: DEVICE = cuda
routine-check: all $(PROBE) $(SIMULATOR) $(BUILD)/spec/emulated_routines.so
	@$(ON_SIMULATOR) HOST_FLAGS="-l emulated_routines" BUSTED_FLAGS="--exclude-tags=large,process $(BUSTED_FLAGS)" \
	  $(RUN_SPECS) $(if $(filter file,$(origin SPECS)),$(ROUTINE_SPECS),$(SPECS))

# C++ has no way to say `extern __shared__ T name[]`, so it becomes a pointer.
$(BUILD)/emulated/%.o: %.cu
	@mkdir -p $(@D)
	sed -E -e '1i #line 1 "$<"' -e 's/extern __shared__ (.*) (\w+)\[\];/auto \2 = (\1 *)emulator::dynamic_shared;/' $< >$(@:.o=.cpp)
	$(CXX) -std=c++17 -O1 -g -w -fPIC -fopenmp -fwrapv -fno-strict-aliasing -ffp-contract=off -fcf-protection=none \
	  $(EMULATOR_INCLUDES) -Isrc -Ikernels -iquote $(<D) -MMD -MP -c $(@:.o=.cpp) -o $@

$(BUILD)/obj/tools/emulator/routines.o: private EXTRA_FLAGS := $(EMULATOR_INCLUDES)
tidy/tools/emulator/routines.c: CUDA_INCLUDES := $(EMULATOR_INCLUDES)

$(BUILD)/spec/emulated_routines.so: $(BUILD)/obj/tools/emulator/routines.o $(EMULATED) $(MODULE) FORCE
	@mkdir -p $(@D)
	$(CXX) -shared -fopenmp $(LDFLAGS) -Wl,-z,nodelete,-Bsymbolic $(filter-out FORCE,$^) -ldl -o $@

-include $(wildcard $(EMULATED:.o=.d))
