"""What the flows with agents and an adviser share."""

from abc import abstractmethod

from griddojo_app.games.flow import Flow
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.players import Player


class AdvisedFlow(Flow):
    """It takes its `players` and its `advice` over, and closes them."""

    players: dict[int, Player]
    advice: Advice

    @property
    @abstractmethod
    def can_hint(self) -> bool: ...

    def hint(self) -> None:
        if self.can_hint:
            self.helps += 1
            self.advice.ask_for_hint(self.state)

    def close(self) -> None:
        super().close()
        self.advice.close()
        for player in self.players.values():
            player.close()
