# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A buffered write goes to an IOPOLL ring, and a worker thread takes it up.
"$@" uring-iopoll async
