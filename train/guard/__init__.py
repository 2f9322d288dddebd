"""Screens what users say to a bot, and what the bot is about to answer."""
