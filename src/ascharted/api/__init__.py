"""The Python API, one module a job. The package exports its names."""
