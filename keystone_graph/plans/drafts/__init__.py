"""What a plan would put on a forge: a CODEOWNERS patch and an issue for each pairing."""
