# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Nobody listens, and the program reads SO_ERROR.
ip link set lo up
"$@" curl -sS --noproxy "*" http://127.0.0.1:8081/
