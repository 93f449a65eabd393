"""Language models as agents, and as learners: `llm:` agents, single-move tasks, and whole games for TRL."""
