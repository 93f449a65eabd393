"""What all games share: compilation, stepping, seeding, planning and the Gymnasium adapters."""
