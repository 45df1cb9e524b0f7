"""The knowledge graph: history, identities, modules, tools, plans and memory."""
