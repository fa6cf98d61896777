# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# More samples a second are asked for than the sysctl allows.
f=/proc/sys/kernel/perf_event_max_sample_rate
old=$(cat $f)
echo 8000 >$f
"$@" perf-freq
echo "$old" >$f
