MODULE_big = bench_floor
OBJS = floor.o
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
endif
