"""Undoing a rejected saga."""
