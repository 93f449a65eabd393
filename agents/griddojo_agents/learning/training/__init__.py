"""Starts, resumes and reports runs, alone, over seeds or in sweeps."""
