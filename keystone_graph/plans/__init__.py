"""Plans that spread knowledge: making one, deciding on it, and judging it from merged PRs."""
