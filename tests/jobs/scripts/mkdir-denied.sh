# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A user makes a folder in one of root's. The check shares its code with a twin.
"$@" setpriv --reuid 1000 --regid 1000 --clear-groups mkdir d
