"""Plays episodes for evaluation, video and datasets alike."""
