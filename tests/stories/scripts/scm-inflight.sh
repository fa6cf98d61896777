# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# More descriptors wait unread in Unix sockets than the sender's limit on open files.
"$@" prlimit --nofile=32 setpriv --reuid 65534 --regid 65534 --clear-groups scm-inflight
