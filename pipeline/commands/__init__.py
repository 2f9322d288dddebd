"""Subcommands that are not stages."""
