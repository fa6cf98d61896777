#!/bin/bash
# lbrsnap: Rust's functions, which DWARF keeps in namespaces
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_root
need_vmlinux
grep -q ' _R.*6kernel' /proc/kallsyms || skip "the kernel has no Rust"

lbrsnap list --entry -k "$vmlinux" file:rust/kernel/lib.rs
has out '_R.*6kernel8platform.*11irq_by_name' '_R.*6kernel5error'
lacks out '^map_create'
