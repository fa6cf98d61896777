# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# make ignores one step's failure, and stops at the next.
mkdir dest; mount -t tmpfs -o ro none dest; touch app
printf 'install:\n\t-ln -s app /proc/app\n\t-rm old\n\tinstall app dest/app\n\techo done\n' >Makefile
"$@" make
