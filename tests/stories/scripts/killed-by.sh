# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Another process, which the command knows nothing of, kills it.
cp /bin/dash janitor
# shellcheck disable=SC2016 # the janitor expands it
./janitor -c 'until [ -s pid ] && grep -qx sleep /proc/$(cat pid)/comm; do sleep 0.2; done; kill -9 $(cat pid)' &
"$@" sh -c 'echo $$ >pid; exec sleep 500'
