"""Turns positioned words into lines of text, in the same way for PDF, OCR and fixed-width text."""
