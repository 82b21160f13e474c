"""`python -m morphcheck` is the command, with this interpreter as the default for subjects."""

import os
import sys

from morphcheck._binary import environment, find_binary

os.execve(find_binary(), ["morphcheck", *sys.argv[1:]], environment())
