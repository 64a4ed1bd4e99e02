"""The parts of configure.py."""
