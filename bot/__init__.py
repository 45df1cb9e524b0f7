"""Everything that faces people: Slack, cards, the agent, MCP and the command line."""
