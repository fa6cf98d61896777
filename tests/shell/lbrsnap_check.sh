#!/bin/bash
# lbrsnap: 'check' measures the machine, or says why it has no LBR
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_root

lbrsnap check
has out '^privileges +yes' '^kernel and BTF +yes' '^fentry +yes'
cat out

if origins_lack_chains; then
	has out '^deep tracing +no .*no call chain'
elif [ -n "${LBRSNAP_GUEST:-}" ] && [[ $(uname -r) != 6.1.* ]]; then
	has out '^deep tracing +yes'
fi

case ${LBRSNAP_GUEST:-native}/$(uname -r) in
none/*) cause='This virtual machine has no PMU' ;;
amd*/6.1.*) cause="too old to snapshot AMD's LBR" ;;
native/*) cause=$(sed -n 's/^LBR  *no  *\([^.(]*\).*/\1/p' out) ;;
*) cause='' ;;
esac

if [ -n "$cause" ]; then
	has out "^LBR +no .*$cause.*--engine probe" '^The default is (probe|exit)'
	refused 255 "$cause.*--engine probe" record --engine lbr map_create -- true
else
	need_lbr
	has out "^LBR +yes +$depth entries deep" "^  cond +${few}[ ,].*the default" '^  any +[0-9]+' \
		'^  any_call +[0-9]+' '^  any_ret +[0-9]+' '^The default is lbr'
	if [ -n "${LBRSNAP_EARLY:-}" ]; then
		has out '^early snapshots yes' '^  any +[0-9]+, and [01] with early snapshots'
	elif [ -n "${LBRSNAP_GUEST:-}" ]; then
		has out '^early snapshots no' '^  any_ret +[1-7]$'
		mv out measured
		for filter in any any_call; do
			lbrsnap record -o same.data -j $filter syscall:getpgid -- \
				"${poke[@]}" -c app -n 20 getpgid 0x7fffffff
			snapshots same
			wasted=$(awk -v filter=$filter '$1 == filter { print $2 }' measured)
			calls 10-20 same app "\"wasted\": $wasted,"
		done
	fi
fi
