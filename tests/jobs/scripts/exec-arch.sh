# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The program is for another CPU.
cp /bin/true app
printf '\267' | dd of=app bs=1 seek=18 conv=notrunc status=none
"$@" bash -c ./app
