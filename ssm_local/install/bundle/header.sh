#!/bin/sh
# ssm-local for a machine with no network. Install it with `sh THIS_FILE`.
# A zip archive follows these lines. Python cannot run a truncated one, so they check it first.
check='
import hashlib, sys, zipfile
path, python, size, digest = sys.argv[1], "@PYTHON@", int("@SIZE@"), "@DIGEST@"
with open(path, "rb") as file:
    found = hashlib.sha256()
    for line in iter(file.readline, b""):
        if line == b"exit 1\n":
            break
    for chunk in iter(lambda: file.read(1 << 20), b""):
        found.update(chunk)
    if file.tell() < size:
        sys.exit("Error: The bundle is truncated: it has %d of %d bytes. Copy it again." % (file.tell(), size))
if found.hexdigest() != digest:
    sys.exit("Error: The bundle is altered: it differs from its recorded hash. Copy it again.")
here = "%d.%d" % sys.version_info[:2]
if here != python:
    sys.exit("Error: The bundle is for Python %s, and this is Python %s. Put python%s on PATH." % (python, here, python))
exec(zipfile.ZipFile(path).read("installer.py"))
'
for python in python@PYTHON@ python3; do
    "$python" -I -c "" 2>/dev/null && exec "$python" -I -c "$check" "$0" "$@"
done
echo "Error: The bundle needs Python @PYTHON@, and there is no python3 on PATH." >&2
exit 1
