# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A program is overwritten while a process, started through another hard link, still runs it.
cp /bin/sleep agent-v2; ln agent-v2 collectord; ./collectord 900 & until [ "$(cat /proc/$!/comm)" = collectord ]; do sleep 0.1; done
"$@" cp /bin/true agent-v2
kill $!
