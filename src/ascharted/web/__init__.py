"""The review page: a loopback server, and the files that the browser runs."""
