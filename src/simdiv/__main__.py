import sys

from simdiv.cli.main import main

sys.exit(main())
