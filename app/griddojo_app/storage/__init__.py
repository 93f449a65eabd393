"""What the desktop games keep between runs. A fault here is reported as a `Trouble`, and play goes on."""
