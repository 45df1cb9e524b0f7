"""The one access policy: who sees and does what, and the only way to the guarded records."""
