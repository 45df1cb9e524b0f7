"""The digest: what it says, when it is due, and who subscribed."""
