# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A step of a build follows a NULL pointer.
ulimit -c 0
printf 'all:\n\t@echo building\n\tcrasher null\n' >Makefile
"$@" make
