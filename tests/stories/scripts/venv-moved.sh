# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A tool's #! line names a virtual environment's python, which is a link to a version that was removed.
mkdir -p venv/bin; ln -s /usr/bin/python3.6 venv/bin/python
printf '#!%s/venv/bin/python\nprint("ok")\n' "$PWD" >venv/bin/gunicorn; chmod +x venv/bin/gunicorn
"$@" nice venv/bin/gunicorn
