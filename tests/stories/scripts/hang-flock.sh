# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A job waits for a lock that another process holds, until its time is up.
cp /usr/bin/flock backup; ./backup -o app.lock sleep 900 & until ! flock -n app.lock true; do sleep 0.2; done
"$@" timeout 10 flock app.lock true
xargs kill </proc/$!/task/$!/children
