"""The whole story, told on a made-up company."""
