# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# masquerade stands in a filter chain.
modprobe -a nf_tables nft_masq nft_chain_nat
nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }'
"$@" nft add rule ip t c masquerade
