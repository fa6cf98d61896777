# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A tmpfs size is given as 10MB.
"$@" fsconfig-tmpfs
