"""Python runs this at its start if the folder is on PYTHONPATH, and so does every worker."""

import os

from faults import FAULTS
from faults.planting import plant

if what := os.environ.get("PLANTED_FAULT"):
    plant(FAULTS[what])
