# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An XDP program reads the packet unchecked.
mkdir fs
mount -t bpf b fs
"$@" bpftool prog load "$BIN/bpf-verifier.o" fs/p
