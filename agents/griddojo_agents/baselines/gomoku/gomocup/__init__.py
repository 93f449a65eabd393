"""Both ends of the Gomocup protocol: a manager for other people's engines, and a brain for any of ours."""
