"""Turns files into sources."""
