"""Edits become lessons, and lessons become the style of the next draft."""
