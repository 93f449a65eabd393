"""Plays episodes for evaluation, tournaments, video and datasets alike."""
