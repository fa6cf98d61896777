# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A script's #! line names an installed interpreter without its folder, as if PATH were searched.
printf '#!bash\necho started\n' >deploy; chmod +x deploy
"$@" nice ./deploy
