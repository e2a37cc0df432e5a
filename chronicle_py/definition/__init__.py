"""Turns a saga class into dispatch tables."""
