"""The jobs, the registry searches and the gate, for an MCP client. Nothing here signs: only a person does."""
