"""Inputs and assertions that several test folders share."""
