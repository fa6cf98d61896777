# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# root without CAP_SETFCAP maps uid 0.
"$@" setpriv --bounding-set -setfcap unshare -Ur true
