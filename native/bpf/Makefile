# Builds the eBPF sampler's loader, with its program inside. `make possible` says whether it can.
OUT ?= ../../dist/native
ARCH ?= $(if $(filter aarch64,$(shell uname -m)),arm64,x86_64)
CLANG ?= clang
CXXFLAGS ?= -O2

GNU_ARCH := $(if $(filter arm64,$(ARCH)),aarch64,x86_64)
# Compiling for BPF, clang neither finds the processor's own headers nor says which it is.
BPF_FLAGS := -target bpf -O2 -g -Wall -D__$(GNU_ARCH)__ $(CPPFLAGS) \
	-idirafter /usr/include/$(GNU_ARCH)-linux-gnu -idirafter /usr/$(GNU_ARCH)-linux-gnu/include

PROGRAM := $(OUT)/sampler.bpf.o
SOURCES := loader.cc pipe.cc owner.cc program.cc ../sampler.cc ../ring.cc ../perf_event.cc

$(OUT)/unspool-bpf: $(SOURCES) $(PROGRAM) $(wildcard *.h ../*.h)
	$(CXX) -Wall -Wextra -std=c++17 -pthread $(CPPFLAGS) $(CXXFLAGS) -DBPF_OBJECT='"$(PROGRAM)"' \
		$(SOURCES) $(LDFLAGS) -l:libbpf.a -lelf -lz -o $@

$(PROGRAM): sampler.bpf.c $(wildcard *.h) ../read_program.h Makefile
	mkdir -p $(OUT)
	$(CLANG) $(BPF_FLAGS) -c $< -o $@

# Before 1.0, libbpf reports its errors in another way.
possible:
	echo '_Static_assert(LIBBPF_MAJOR_VERSION >= 1, "");' | \
		$(CLANG) $(BPF_FLAGS) -include bpf/libbpf_version.h -fsyntax-only -xc -
	echo '#include "state.h"' | $(CLANG) $(BPF_FLAGS) -I. -fsyntax-only -xc -
	test -f "$$($(CXX) $(LDFLAGS) -print-file-name=libbpf.a)"

.PHONY: possible
