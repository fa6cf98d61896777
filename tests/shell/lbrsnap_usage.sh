#!/bin/bash
# lbrsnap: bad options are refused before anything is attached
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"

# None of this takes privileges or an LBR. Without them, a refusal that is missed loads nothing.
if [ "$EUID" = 0 ]; then
	# shellcheck disable=SC2317 # reached through run
	perf() {
		setpriv --bounding-set -all --inh-caps -all perf "$@"
	}
fi

refused 129 "'frob' is not a command" frob
refused 129 "A command must follow '--'" record map_create --
refused 129 "To read that file, put -i before it" report perf.data
refused 129 '^--oneline .* does not go with --json' script --oneline --json
refused 129 '^--oneline .* does not go with --path' script --oneline --path
refused 129 '^--baseline orders causes, and --dot' report --baseline good.data --dot
refused 129 'do not apply to dropped packets' record --drops --errno EPERM
refused 129 'at --entry there is no error yet' record --deep --entry map_create
refused 129 'Give -p or -t, not both' record -p 1 -t 1
refused 129 "--pid takes ids.*not '1,x'" record -p 1,x
refused 129 "--max-events takes a number from 1 up, not '0'" record --max-events 0
refused 129 "--max-rate takes a number from 1 up, not '1e3'" record --max-rate 1e3
refused 129 "--min-latency takes a time with its unit" record --min-latency 5
refused 129 "--mmap-pages takes a number of pages" record -m 8G
refused 129 "--compression-level takes a level" record -z23
refused 129 "--branch-filter takes the filters of perf record" record -j conditional
refused 129 "--engine takes auto, lbr, probe or exit" record --engine bts
refused 255 'EINVAL,EFROB' record --errno EINVAL,EFROB
has err '^ +\^$'
refused 255 'at --entry it has not' record --entry --errno EINVAL map_create
refused 255 'at most 4 names' record --comm a,b,c,d,e
refused 255 "there is no user 'no such'" record --uid 'no such'
refused 255 'not a list of online CPUs' record -C 8191
refused 255 'This \[ is not closed' record 'map_[cr'
refused 255 'Unknown kind of target' record sys:bpf
refused 255 'tp:SYSTEM:EVENT' record tp:sched_switch
refused 255 'To run a program, put -- before it' why ./app
refused 255 "Cannot read the list of targets 'missing'" record @missing
printf 'map_create\nmap_[cr\n' >list
refused 255 '^list:2: ' record @list
has err 'put # before it'
refused 255 "Cannot run 'no-such-program': No such file" record map_create -- no-such-program
refused 255 'Cannot write missing/perf.data: No such file' record -o missing/perf.data map_create
[ ! -e perf.data ] || fail "a refused run left a file"
