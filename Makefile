# SPDX-License-Identifier: GPL-2.0
# The front door. perf's own build does the compiling; see Documentation/architecture.md.

PREFIX		?= /usr/local
FUZZ_SECONDS	?= 1800

export KERNEL_SRC CLANG BUILD_BPF_SKEL JOBS PREFIX DESTDIR PEER

all:			## build/perf, and the same program as build/perf-lbrsnap
	@scripts/build-perf

static: all		## build/static/perf-lbrsnap, one file that runs on any x86-64 distribution
	@scripts/static/build

demo: all vm		## explain three failing commands, in an emulated machine
	@scripts/demo

test: all		## run the tests: all, or those named in TESTS
	@tests/run $(TESTS)

test-full: all		## those, and the slow ones that CI leaves out
	@tests/run --full $(TESTS)

lint: all		## checkpatch, clang-tidy, shellcheck, mypy, includes, circles, and limits.md
	@scripts/lint
	@scripts/check-limits

fuzz: all		## fuzz each target for FUZZ_SECONDS: all, or those named in TARGETS
	@tests/fuzz/run $(FUZZ_SECONDS) $(TARGETS)

bench: all vm		## measure costs; PEER names a tool to compare with
	@tests/bench/run

install:		## the program, its man page and completion, into DESTDIR and PREFIX
	@scripts/install

uninstall:		## remove those again
	@scripts/install --remove

deb:			## a Debian package, in build/
	@debian/rules binary DEB_DIR=build

patches:		## the tool as a series for Linux 6.12 or KERNEL_SRC, in build/patches/
	@scripts/make-patches

kernel:			## a kernel with the series in kernel/, in build/kernel/
	@scripts/build-kernel

test-kernel: all vm	## test that kernel
	@scripts/test-kernel

vm:			## the emulated machine, for tests/vm/run
	@tests/vm/setup

clean:			## remove build/; the downloads in ~/.cache/perf-lbrsnap stay
	rm -rf build

help:			## this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo '  KERNEL_SRC=PATH    take perf from this 6.12 or 7.3 tree or tarball, not from Debian'
	@echo '  BUILD_BPF_SKEL=0   build without clang: it reads recordings, and makes none'
	@echo '  CLANG=NAME         the compiler for BPF: clang-19 on Debian, and clang elsewhere'
	@echo '  JOBS=N             how many files to compile at once'

.PHONY: all demo test test-full lint fuzz bench install uninstall deb patches kernel test-kernel vm
.PHONY: static clean help
.NOTPARALLEL:
