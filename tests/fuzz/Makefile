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

CORE	:= $(wildcard util/*.c util/code/*.c util/explain/*.c util/recording/*.c ui/*.c) \
	   $(addprefix util/capture/,filter.c spec.c speclist.c types.c) tests/unit/sample_btf.c
UNIT	:= $(wildcard tests/unit/*.c)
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
