# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The command itself cannot start: it is found in PATH, and its interpreter is missing.
mkdir bin; printf '#!/opt/gone/python\n' >bin/deploy; chmod +x bin/deploy
PATH=$PWD/bin:$PATH "$@" deploy
