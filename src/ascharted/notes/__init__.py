"""Grades visit notes against rubrics, and writes rubrics and notes."""
