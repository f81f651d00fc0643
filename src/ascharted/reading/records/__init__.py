"""Structured records, C-CDA and FHIR, set out as plain pages that the observers and the gate read like any other."""
