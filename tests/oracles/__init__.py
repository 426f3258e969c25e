"""Textbook definitions, written for clarity. Nothing here imports the package."""
