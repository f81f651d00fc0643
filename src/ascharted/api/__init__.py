"""The Python API, one module a job."""
