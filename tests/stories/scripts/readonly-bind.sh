# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A volume is bound read-only, although the file system below it is writable.
mkdir host appdata pkg; echo hi >pkg/index.html; tar -cf site.tar -C pkg index.html
mount --bind host appdata; mount -o remount,bind,ro appdata
"$@" tar -xf site.tar -C appdata
