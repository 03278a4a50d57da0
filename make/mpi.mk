# The MPI module: a shared object that gb.distributed opens at its first use under mpirun.
MPI_LIBS := $(shell pkg-config --libs ompi-c 2>/dev/null)
MPI_INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I ompi-c 2>/dev/null))
ifneq ($(MPI_LIBS),)

all: $(BUILD)/lib/libgibbous-mpi.so

$(BUILD)/lib/libgibbous-mpi.so: $(call objects,src/mpi/ranks.c)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -Wl,-z,nodelete $^ $(MPI_LIBS) -o $@

$(BUILD)/obj/src/mpi/%.o: private EXTRA_FLAGS := $(MPI_INCLUDES)

endif
