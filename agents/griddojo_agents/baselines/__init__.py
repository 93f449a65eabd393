"""Scripted agents: `random`, and a package of solvers and engines for each game."""
