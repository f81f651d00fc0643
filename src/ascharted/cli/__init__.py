"""The command line: parse, call one function of the Python API, show."""
