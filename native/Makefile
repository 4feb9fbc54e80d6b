OUT := ../dist/native
# npm may put these beside an installed package, and not inside it.
folder_of = $(shell node -p "path.dirname(require.resolve('$(1)'))")

WARNINGS := -Wall -Wextra
CXXFLAGS ?= -O2
CFLAGS ?= -O2
# Unused parts of the library are dropped, as one needs arc4random, which only glibc 2.36 has.
LIBSTDCXX ?= -static-libstdc++ -Wl,--gc-sections

# Electron forbids external buffers, and its own __cxa_demangle is a stub, so ours is linked in.
ADDON_FLAGS = -std=c++17 -fPIC -fvisibility=hidden -pthread -DNAPI_VERSION=8 \
	-DNAPI_CPP_EXCEPTIONS -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL -DNODE_API_NO_EXTERNAL_BUFFERS_ALLOWED \
	-isystem "$(call folder_of,node-addon-api)" -isystem "$(call folder_of,node-api-headers)/include"
ADDON_LINK := -shared -pthread $(LIBSTDCXX) -Wl,--exclude-libs,ALL -Wl,-Bsymbolic

OBJECTS := $(addprefix $(OUT)/,addon.o demangle.o sampler.o ring.o perf_event.o later_reads.o stack_tops.o) \
	$(patsubst bulk/%.cc,$(OUT)/bulk-%.o,$(wildcard bulk/*.cc))

CPU := $(firstword $(subst -, ,$(shell $(CXX) -dumpmachine)))
TRACER_PARTS := main tracer stepping shadow_stack snapshot space restraints signals channel cpu_$(CPU)
WATCHER_PARTS := main watcher observer thread program code_maps known_code births pause remainders transfers stack_copier runtime_reader outbox proc_file

all: $(OUT)/unspool.node $(OUT)/unspool-gate $(OUT)/unspool-keeper $(OUT)/unspool-tracer \
	$(OUT)/unspool-watcher $(OUT)/unspool-launcher

$(OUT)/%.o: %.cc $(wildcard *.h) Makefile | $(OUT)
	$(CXX) $(WARNINGS) $(CXXFLAGS) $(ADDON_FLAGS) -c $< -o $@

$(OUT)/bulk-%.o: bulk/%.cc $(wildcard bulk/*.h) reporting.h Makefile | $(OUT)
	$(CXX) $(WARNINGS) $(CXXFLAGS) $(ADDON_FLAGS) -c $< -o $@

$(OUT)/unspool.node: $(OBJECTS)
	$(CXX) $(CXXFLAGS) $^ $(ADDON_LINK) -o $@

$(OUT)/unspool-gate $(OUT)/unspool-keeper $(OUT)/unspool-launcher: $(OUT)/unspool-%: %.c Makefile | $(OUT)
	$(CC) $(WARNINGS) $(CFLAGS) $< -o $@

$(OUT)/tracer-%.o: tracer/%.cc $(wildcard tracer/*.h) Makefile | $(OUT)
	$(CXX) $(WARNINGS) $(CXXFLAGS) -std=c++17 -c $< -o $@

$(OUT)/unspool-tracer: $(TRACER_PARTS:%=$(OUT)/tracer-%.o)
	$(CXX) $(CXXFLAGS) $^ $(LIBSTDCXX) -o $@

$(OUT)/watcher-%.o: watcher/%.cc $(wildcard *.h watcher/*.h tracer/*.h) Makefile | $(OUT)
	$(CXX) $(WARNINGS) $(CXXFLAGS) -std=c++17 -c $< -o $@

$(OUT)/unspool-watcher: $(WATCHER_PARTS:%=$(OUT)/watcher-%.o) $(OUT)/stack_tops.o $(OUT)/tracer-cpu_$(CPU).o
	$(CXX) $(CXXFLAGS) $^ $(LIBSTDCXX) -o $@

$(OUT):
	mkdir -p $@

.PHONY: all
