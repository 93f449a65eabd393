from .agent import EngineAgent as EngineAgent
from .gomocup.brain import serve_gomocup as serve_gomocup
from .interface import Engine as Engine
from .interface import Limits as Limits
from .interface import SearchResult as SearchResult
from .prover.prover import ForcedWin as ForcedWin
from .prover.prover import Prover as Prover
from .search.engine import SearchEngine as SearchEngine
