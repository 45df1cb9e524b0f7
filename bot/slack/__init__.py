"""Keystone in Slack: the listeners, the access check, and how answers are delivered."""
