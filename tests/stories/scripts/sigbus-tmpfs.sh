# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A shared mapping is touched on a tmpfs that is too small for it, as on a container's /dev/shm.
mkdir shm; mount -t tmpfs -o size=64k none shm; ulimit -c 0
"$@" toucher shm/segment
