"""What an algorithm must offer, and ours: PPO, imitation, AlphaZero and value iteration."""
