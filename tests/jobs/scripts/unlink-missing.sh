# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The file is not there.
"$@" unlink nothing
