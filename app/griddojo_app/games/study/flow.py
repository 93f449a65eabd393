"""A study in use, with no drawing in it: moving about, the AI's moves, and the search for a forced win."""

from concurrent.futures import Future

from griddojo import InputError
from griddojo.core.errors import describe
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo_agents.baselines.gomoku.prover.prover import ForcedWin, Prover
from griddojo_agents.replays import PASS
from griddojo_app.games.flow import Now
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.players import new_adviser
from griddojo_app.games.jobs import Worker
from griddojo_app.games.study.tree import Node, Tree

PROVER_SECONDS = 20


class StudyFlow:
    """The AI moves for the colours in `handed`. Stepping stops it, until a stone is placed or `play_on` is called."""

    def __init__(self, tree: Tree, now: Now) -> None:
        game = tree.state.game
        assert isinstance(game, Gomoku)
        self.tree, self.game, self.now = tree, game, now
        self.advice, self.handed, self.is_playing = Advice(new_adviser(game)), set[int](), False
        self.cues: list[str] = []
        self.fault = ""
        self.placed_at: float | None = None
        self.proof: ForcedWin | None = None  # the prover's answer for the position on the board
        self._prover: Prover | None = None
        self._worker = Worker(lambda: self._prover.stop() if self._prover else None)
        self._proving: Future[ForcedWin] | None = None

    @property
    def state(self) -> State:
        return self.tree.state

    @property
    def to_play(self) -> int:
        return int(self.state.position.to_play[0])

    @property
    def is_running(self) -> bool:
        return not self.state.terminated[0]

    @property
    def is_thinking(self) -> bool:
        return self.is_playing and self.is_running and self.to_play in self.handed

    @property
    def is_proving(self) -> bool:
        return self._proving is not None

    def can_play(self, cell: int | None) -> bool:
        return cell is not None and self.is_running and not self.is_thinking and bool(legal_mask(self.state)[0, cell])

    def click(self, cell: int | None) -> None:
        if cell is not None and self.can_play(cell):
            self._place(cell)

    def pass_turn(self) -> None:
        if self.is_running:
            self._place(PASS)

    def go_to(self, node: Node | None) -> None:
        if node and node is not self.tree.node:
            self._show(node)
            self.cues.append("select")

    def step(self, plies: int) -> None:
        self.go_to(self.tree.stepped(plies))

    def switch_variation(self, by: int) -> None:
        self.go_to(self.tree.sibling(by))

    def delete(self) -> None:
        self.tree.delete()
        self._show(self.tree.node)

    def hand_over(self, colour: int) -> None:
        """Give a colour to the AI, or take it back."""
        self.handed ^= {colour}
        self._show(self.tree.node)
        self.is_playing = True

    def toggle_playing(self) -> None:
        was_thinking = self.is_thinking
        self._show(self.tree.node)
        self.is_playing = not was_thinking

    def hint(self) -> None:
        if self.is_running:
            self.advice.ask_for_hint(self.state)

    def toggle_proving(self) -> None:
        """Look for a forced win of the side to move, or stop looking. A win that is found becomes a variation."""
        state, was_proving = self.state, self.is_proving
        self._stop_proving()
        if self.is_running and not was_proving:
            self._proving = self._worker.submit(lambda: self._prove(state))

    def poll(self) -> None:
        answers = self.advice.poll(self.state, may_analyse=not self.is_thinking)
        if self.advice.fault:
            self.fault, self.advice.fault, self.is_playing = self.advice.fault, "", False
        if self.is_thinking and self.advice.hinted is not None:
            self._place(self.advice.hinted)
        elif self.is_thinking:
            self.advice.ask_for_hint(self.state)
        else:
            self.cues += answers & {"hint"}
        if (job := self._proving) and job.done():
            self._proving = None
            try:
                self.proof = job.result()
                self.tree.add_line(self.proof.moves)
            except Exception as error:
                self.fault = describe(error)

    def close(self) -> None:
        self.advice.close()
        self._worker.close()

    def _prove(self, state: State) -> ForcedWin:
        self._prover = self._prover or Prover(self.game.size, self.game.rule, self.game.n_in_row)
        return self._prover.solve(state, "vct", PROVER_SECONDS)

    def _stop_proving(self) -> None:
        if self._proving:
            self._worker.cancel(self._proving)
        self._proving = self.proof = None

    def _show(self, node: Node) -> None:
        """Every change of position comes through here, so no answer outlives its request."""
        self.advice.forget()
        self._stop_proving()
        self.tree.node, self.is_playing, self.placed_at = node, False, None

    def _place(self, move: int) -> None:
        try:
            self._show(*self.tree.add_line([move]))
        except InputError as error:
            self.fault, self.is_playing = error.message, False
        else:
            self.is_playing, self.placed_at = True, self.now()
            self.cues.append("stone")
