# SPDX-License-Identifier: GPL-2.0
# A perf with all of our code under TSan, for scripts/build-sanitized --threads.

override OUT	:= build/threads
override SAN	:= -fsanitize=thread
override CORE	:= $(shell find util ui -name '*.c' ! -name '*.bpf.c' ! -path 'util/bpf_skel/*' | sort)
override UNIT	:= $(wildcard tests/unit/*.c) tests/threads/once.c

include tests/fuzz/Makefile

CFLAGS	:= $(filter-out -fsanitize=fuzzer-no-link,$(CFLAGS)) -mllvm -tsan-distinguish-volatile
