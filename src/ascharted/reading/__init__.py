"""Turns files into sources."""

from ascharted.reading.chart import chart_files, read_chart, read_file

__all__ = ["chart_files", "read_chart", "read_file"]
