"""The report of a rating study or a validation study: report.html, its figures and its tables."""

from analysis.report.writing import Options, Written, write_report

__all__ = ["Options", "Written", "write_report"]
