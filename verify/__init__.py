"""Whether theory and simulation agree: claims, statistics and verdicts."""

from verify.claims import Kind, Lab, Status, Verdict
from verify.suite import TOPICS, check

__all__ = ["TOPICS", "Kind", "Lab", "Status", "Verdict", "check"]
