import gc
import sys

gc.set_threshold(100_000)  # Imports make many objects and no garbage, and the hook is little else.

from ._cli import main  # noqa: E402

sys.exit(main())
