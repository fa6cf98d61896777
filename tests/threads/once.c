// SPDX-License-Identifier: GPL-2.0
/*
 * READ_ONCE() and WRITE_ONCE() mark an access that is meant to be concurrent, but to TSan they
 * are plain accesses. With -tsan-distinguish-volatile, clang reports volatile accesses to these
 * functions instead, which ignore them. The kernel's KCSAN uses the same option.
 */
#define IGNORE(name) void name(void *addr); void name(void *addr) {}

IGNORE(__tsan_volatile_read1)
IGNORE(__tsan_volatile_read2)
IGNORE(__tsan_volatile_read4)
IGNORE(__tsan_volatile_read8)
IGNORE(__tsan_volatile_write1)
IGNORE(__tsan_volatile_write2)
IGNORE(__tsan_volatile_write4)
IGNORE(__tsan_volatile_write8)
