# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A daemon's Unix socket has mode 755 and belongs to root, so other users lack the write permission to connect.
socat UNIX-LISTEN:engine.sock,fork,mode=755 PIPE & until [ -S engine.sock ]; do sleep 0.1; done
"$@" setpriv --reuid 4004 --regid 4004 --clear-groups socat -u /dev/null UNIX-CONNECT:engine.sock
kill $!
