# make, make install, make installcheck, make dist. PG_CONFIG chooses the server.
PG_CONFIG ?= pg_config

root := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
ifneq ($(root),.)
VPATH = $(root)
endif
sources = $(sort $(patsubst $(root)/%,%,$(wildcard $(addprefix $(root)/,$(1)))))

EXTENSION = timeid
EXTVERSION := $(shell sed -n 's/^  "version": "\(.*\)",/\1/p' $(root)/META.json)

MODULE_big = timeid
c_objects := $(patsubst %.c,%.o,$(call sources,src/pg/*.c src/pg/*/*.c))
cxx_objects := $(patsubst %.cpp,%.o,$(call sources,src/core/*/*.cpp src/bridge/*/*.cpp))
OBJS = $(c_objects) $(cxx_objects)

install_script = timeid--$(EXTVERSION).sql
releases = $(notdir $(call sources,src/sql/update/[0-9]*))
update_scripts = $(releases:%=timeid--%--$(EXTVERSION).sql)
DATA_built = $(install_script) $(update_scripts)
REGRESS = $(basename $(notdir $(call sources,sql/*.sql)))
REGRESS_OPTS = --load-extension=timeid --encoding=UTF8 --no-locale
EXTRA_CLEAN = $(OBJS:.o=.d)

PG_CPPFLAGS = -I$(root)/src
SHLIB_LINK = $(cxx_library) -lcrypto -pthread $(export_list)

# The JIT cannot inline across the bridge, and its bitcode would need clang.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing: install them, or set PG_CONFIG)
endif
include $(PGXS)

# A binary distribution may name the compiler of the machine that built it.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
endif
ifeq ($(shell command -v $(firstword $(CXX))),)
CXX = c++
endif

module_flags = -fPIC -MMD -MP
ifeq ($(PORTNAME),darwin)
cxx_library = -lc++
else
cxx_library = -lstdc++
export_list = -Wl,--version-script=$(root)/src/exports.map
# No PLT detours, in a module whose calls last nanoseconds.
module_flags += -fno-semantic-interposition -fno-plt
endif

$(c_objects): %.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) $(module_flags) -c -o $@ $<

# Without the server's include path, C++ cannot reach anything that raises an error by longjmp.
cxx_cppflags = $(filter-out -I$(includedir_server) -I$(includedir_internal),$(CPPFLAGS))
# A server built by a newer GCC passes on an option that GCC 12 refuses for C++.
cxx_flags = $(filter-out -fexcess-precision=%,$(CXXFLAGS)) $(COPT) -std=c++20

$(cxx_objects): %.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(cxx_flags) $(cxx_cppflags) $(module_flags) -c -o $@ $<

sql_sources := $(call sources,src/sql/*.sh src/sql/*/*.sql src/sql/*/*/*.sql)

$(install_script): $(sql_sources)
	sh $(root)/src/sql/assemble.sh > $@

$(update_scripts): timeid--%--$(EXTVERSION).sql: $(sql_sources)
	sh $(root)/src/sql/assemble.sh $* > $@

# The archive for PGXN, of what is committed.
.PHONY: dist
dist:
	git -C $(root) archive --prefix=timeid-$(EXTVERSION)/ -o "$(CURDIR)/timeid-$(EXTVERSION).zip" HEAD

-include $(OBJS:.o=.d)
