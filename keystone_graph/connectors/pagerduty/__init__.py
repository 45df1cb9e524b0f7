"""PagerDuty, which is only read."""
