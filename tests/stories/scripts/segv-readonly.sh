# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A program writes to a file that it has mapped only for reading.
ulimit -c 0; head -c 4k /dev/zero >table.bin
"$@" /usr/bin/python3 -S -c 'import ctypes, os
libc = ctypes.CDLL(None); libc.mmap.restype = ctypes.c_void_p
ctypes.memset(libc.mmap(None, 4096, 1, 1, os.open("table.bin", os.O_RDONLY), 0), 0, 8)'
