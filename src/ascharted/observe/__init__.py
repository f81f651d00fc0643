"""Turns pages into facts."""
