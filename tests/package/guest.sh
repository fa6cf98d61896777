#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest, install what tests/package/run has made, and use it through Debian's perf.

made=$1
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/../shell/lib/lbrsnap.sh"
need_guest
PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# Looking up lines is slow here.
rm -f "/usr/lib/debug/boot/vmlinux-$(uname -r)"

# Print what bash offers for each line, a line each.
offers() {
	# shellcheck disable=SC2016 # for the inner shell
	bash -c '. /usr/share/bash-completion/bash_completion
	complete -p perf >/dev/null 2>&1 || __load_completion perf
	for COMP_LINE; do
		[[ $COMP_WORDBREAKS == *:* ]] && gap=" " || gap=""
		read -ra COMP_WORDS <<<"${COMP_LINE//:/$gap:$gap}"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE} COMPREPLY=()
		read -ra spec < <(complete -p perf)
		"${spec[-2]}"
		echo "$COMP_LINE >" ${COMPREPLY[*]}
	done' - "$@"
}

# use PREFIX
use() {
	hash -r
	equal perf "$(command -v perf)" /usr/bin/perf
	equal perf-lbrsnap "$(command -v perf-lbrsnap)" "$1/bin/perf-lbrsnap"
	lbrsnap record array_map_alloc_check -- ./perf "${poke[@]:1}" -n 10 "${bad_map[@]}"
	lbrsnap report --json
	has out '"snapshots": 10,' "$bad_map_verdict"

	run 0 env MANPAGER=cat perf help lbrsnap
	has out 'PERF-LBRSNAP\(1\)'

	run 0 offers 'perf lbr' 'perf ann' 'perf lbrsnap re'
	has out 'lbr > lbrsnap$' 'ann > annotate$' 're > record report$'
}

test_completion() {
	# Once perf's own completion has run, a colon no longer ends a word.
	run 0 offers 'perf lbrsnap why syscall:fsy' 'perf ann' 'perf lbrsnap why syscall:fsy' \
		'perf lbrsnap why --all-' 'perf lbrsnap record array_map_alloc_c' \
		'perf lbrsnap record --engine p'
	has out 'fsy > fsync$' 'fsy > syscall:fsync$' '> --all-cpus --all-returns$' \
		'_c > array_map_alloc_check$' 'p > probe$'
}

perf_files() {
	md5sum /usr/bin/perf /usr/share/bash-completion/completions/perf
}

before=$(perf_files)
run 1 perf lbrsnap check

cp -r "$made/staged here"/* /
# Under another name, the installed program is a whole perf, with the workload.
cp /usr/local/bin/perf-lbrsnap ./perf
use /usr/local
test_completion
(cd "$made/staged here" && find . ! -type d -printf '/%p\0') | xargs -0 rm

run 0 dpkg --no-triggers --install "$made/package.deb"
use /usr
run 0 dpkg --no-triggers --purge perf-lbrsnap
run 1 perf lbrsnap check
equal "perf's own files" "$(perf_files)" "$before"
