# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A user gives a file away.
touch f
chown 1000 f
"$@" setpriv --reuid 1000 --regid 1000 --clear-groups chown 1001 f
