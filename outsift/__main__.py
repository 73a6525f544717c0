"""`python -m outsift`."""

import sys

from outsift.cli import main

sys.exit(main())
