# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A module is loaded before what it needs.
xz -dcf "$(modinfo -n vxlan)" >v.ko
"$@" insmod v.ko
