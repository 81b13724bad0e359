#!python
"""What pip puts on the path. It becomes the program, which lies in the package."""

import os
import signal
import sys
from importlib.machinery import PathFinder

# Python ignores these, and the program would take that for the user's wish.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)

package = PathFinder.find_spec("nncv")
if package is None or package.origin is None:
    sys.exit(f"nncv is not installed in {sys.executable}")
os.execv(package.origin.replace("__init__.py", "bin/nncv"), ["nncv", *sys.argv[1:]])
