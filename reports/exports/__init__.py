"""A store's runs in the formats of other tools."""

from reports.exports.iohprofiler import export_ioh
from reports.exports.spreadsheet import export_csv

__all__ = ["export_csv", "export_ioh"]
