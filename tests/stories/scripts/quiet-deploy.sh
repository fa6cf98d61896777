# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A program ignores a child's failure and a refused connection, and then hides the real errno behind its own words.
ip link set lo up; mkdir other; mount -t tmpfs none other; touch new
cat >deploy.py <<'END'
import os, socket, subprocess, sys
try: socket.create_connection(("127.0.0.1", 8125), 5)
except OSError as e: print("no metrics agent:", e, file=sys.stderr)
subprocess.run(["ls", "/etc/app"], stderr=subprocess.DEVNULL)
try: os.rename("new", "other/current")
except OSError: sys.exit("deploy failed")
finally:
    try: os.unlink("lock")
    except OSError: pass
END
"$@" /usr/bin/python3 -S deploy.py
