# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A script was saved with DOS line ends, so its interpreter's name ends in a carriage return.
printf '#!/bin/bash\r\necho started\r\n' >entrypoint; chmod +x entrypoint
"$@" sh -c './entrypoint'
