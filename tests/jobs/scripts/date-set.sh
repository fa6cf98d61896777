# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A user sets the clock. The check has no jump.
"$@" setpriv --reuid 1000 --regid 1000 --clear-groups date -s @1700000000
