from . import gomoku as gomoku
from . import lianliankan as lianliankan
from . import puzzle as puzzle
from .core.errors import ForfeitError as ForfeitError
from .core.errors import GriddojoError as GriddojoError
from .core.errors import IllegalActionError as IllegalActionError
from .core.errors import InputError as InputError
from .registration import ENV_IDS as ENV_IDS
from .text import make_text_env as make_text_env

__version__: str
