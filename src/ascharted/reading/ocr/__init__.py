"""Recognises scanned pages. Importing any module here loads numpy and OpenCV."""
