"""What an agent is: its interface, its name and options, the registry of names, and trust."""
