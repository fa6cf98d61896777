# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A program carries a file capability that the bounding set lacks.
cp /bin/true server; setcap cap_ipc_lock=ep server
"$@" setpriv --bounding-set -ipc_lock bash -c './server; exit'
