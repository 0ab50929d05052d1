"""One file for each topic, with ``section(lab)``: its part of the report."""
