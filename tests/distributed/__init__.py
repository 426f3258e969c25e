"""Tests on a real cluster of separate processes, on the loopback interface."""
