# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A file is cut short while it is mapped.
ulimit -c 0; head -c 64k /dev/zero >index.db
"$@" /usr/bin/python3 -S -c 'import mmap
file = open("index.db", "r+b"); view = mmap.mmap(file.fileno(), 0); file.truncate(100); view[50000]'
