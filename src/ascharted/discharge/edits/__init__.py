"""A clinician's edits, as pure functions from a draft to a draft."""
