# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A script is executable, but the interpreter in its #! line lost its execute bits.
install -D -m 644 /bin/dash toolchain/bin/dash
printf '#!%s/toolchain/bin/dash\necho built\n' "$PWD" >configure; chmod 755 configure; printf 'all:\n\t./configure\n' >Makefile
"$@" make
