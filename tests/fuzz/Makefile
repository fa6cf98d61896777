# SPDX-License-Identifier: GPL-2.0
# The fuzzers and a perf, with our code under ASan and UBSan, for scripts/build-sanitized.
#
# perf's archives hold plain copies of our objects too. The linker keeps the first
# definition of a symbol, so the objects made here go before them.

OUT	:= build/sanitized
CC	:= $(or $(CLANG),clang-19)
SAN	:= -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS	:= $(shell scripts/perf-cflags) -g -O1 -fno-omit-frame-pointer -fno-strict-aliasing \
	   -funsigned-char -Wall $(SAN) -fsanitize=fuzzer-no-link
# Where perf's headers see ASan they lay counted structs out anew, and its plain objects do not.
CFLAGS	+= -Wno-builtin-macro-redefined '-D__has_feature(feature)=0'

CORE	:= $(shell find util ui -name '*.c' ! -path 'util/capture/*' | sort) \
	   $(addprefix util/capture/target/,filter.c spec.c speclist.c) util/capture/host/types.c \
	   tests/unit/sample_btf.c
# The parts of capture that need no kernel. The others run only in a guest.
CAPTURE	:= pending_events.c followups.c packet.c trim_cache.c engine/trim.c host/ksyms.c \
	   $(addprefix target/,args.c beauty.c call_filter.c deny.c)
UNIT	:= $(wildcard tests/unit/*.c) $(addprefix util/capture/,$(CAPTURE))
FUZZERS	:= $(patsubst tests/fuzz/%.c,$(OUT)/fuzz-%,$(wildcard tests/fuzz/*.c))

PERF	:= build/obj/perf-in.o $(wildcard build/obj/*.a build/obj/lib*/lib*.a)
SHARED	:= $(shell readelf -d build/perf | sed -n 's/.*NEEDED.*\[\(.*\)\]/-l:\1/p' | \
		   grep -v -e libc.so -e ld-linux)
LINK	 = @echo '  LINK    $@'; $(CC) $(SAN) $(1) -o $@.new $(filter $(OUT)/%.o,$^) \
	   -Wl,--allow-multiple-definition,--start-group $(PERF) -Wl,--end-group $(SHARED) && \
	   mv $@.new $@

all: $(FUZZERS) $(OUT)/perf $(OUT)/path.seed

$(OUT)/%.o: %.c tests/fuzz/Makefile
	@echo '  CC      $@'
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -MMD -MP -c $< -o $@

$(OUT)/fuzz-%: $(OUT)/tests/fuzz/%.o $(CORE:%.c=$(OUT)/%.o) build/perf
	$(call LINK,-fsanitize=fuzzer)

$(OUT)/perf: $(CORE:%.c=$(OUT)/%.o) $(UNIT:%.c=$(OUT)/%.o) $(OUT)/builtin-lbrsnap.o build/perf
	$(call LINK)

$(OUT)/path.seed: tests/fuzz/seeds/path.s
	@mkdir -p $(@D)
	@as $< -o $@.o && objcopy -O binary -j .text $@.o $@

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)

.PHONY: all
.SECONDARY:
