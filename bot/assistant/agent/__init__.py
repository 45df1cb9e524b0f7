"""Lets a model choose the tools and write a checked answer, within bounds."""
