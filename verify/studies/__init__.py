"""What a user's stored study shows, and whether its runs respect the proved bounds."""

from verify.studies.findings import MOST_BOUNDS, Findings, Point, check_study, examine

__all__ = ["MOST_BOUNDS", "Findings", "Point", "check_study", "examine"]
