"""What a server gives its visitors at most. docs/browser.md states these."""

VISITORS = 32  # present, or away with a game
KEPT_SECONDS = 3600  # on a full server, for which an absent visitor's game is safe
ACTIONS = 2000  # in one game
THINKING_SECONDS = 120  # for one move or one analysis
STRAGGLERS = 4  # a visitor's agents that go on thinking about games that are gone
REVIEWS, VIDEOS = 4, 2  # that are being made at one time
REQUEST_BYTES, REQUESTS_A_SECOND, WAITING_REQUESTS = 1024, 200, 100
CONNECTIONS = 256
BOARD_PIXELS = 2048  # a side
