# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A System V shared memory segment of 64 MiB is larger than kernel.shmmax, which is 32 MiB.
old=$(sysctl -n kernel.shmmax); sysctl -qw kernel.shmmax=33554432
"$@" ipcmk -M 67108864
sysctl -qw kernel.shmmax="$old"
