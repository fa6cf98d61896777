#!/bin/bash
# lbrsnap: the quick ways to the kernel's symbols and types give what the slow ones give
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest

modprobe nf_tables
lbrsnap list -v 'ksys_*' 'nft_rbtree_*'
has err '^symbols: the BPF iterator returned 0'
sed -En 's/^([^ (][^(]*[ *])?((ksys|nft_rbtree)_[a-z_0-9.]+)(\(| @|$).*/\2/p' out | sort >listed
awk '$2 ~ /[tT]/ && $3 ~ /^(ksys|nft_rbtree)_/ && $3 !~ /\.cold/ { print $3 }' /proc/kallsyms |
	sort >wanted
has wanted '^ksys_read$' '^nft_rbtree_lookup$'
has out ' \*?nft_rbtree_lookup\(.* @nf_tables$'
diff wanted listed

# Under a limit on the size of files, libbpf gets the kernel's whole BTF.
relocate() {
	lbrsnap record --dry-run -vvv --args -- true
	grep -E 'patched insn|substituting insn' err >"$1"
}
relocate small
has err 'target candidate \[[0-9]{1,4}\] struct unix_sock '
(
	ulimit -f 1000000
	relocate whole
)
has err 'target candidate \[[0-9]{5,}\] struct unix_sock '
diff whole small
