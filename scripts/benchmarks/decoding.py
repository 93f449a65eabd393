"""Measures how many small files of each kind are decoded right, and how long decoding takes.

The files are boards and games with a name, a title or tiles in Chinese or in a European language, which are drawn at
random. Each is saved in every encoding that can hold it.
"""

import random
import time
from collections import Counter
from contextlib import suppress

from griddojo import InputError
from griddojo.files.text import MAX_TEXT_BYTES, decode

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk")
COMMON_CHINESE = [bytes([high, low]).decode("gbk") for high in range(0xB0, 0xD7) for low in range(0xA1, 0xFF)]
EUROPEAN_NAMES = ("\u017e", "Élève", "Gäst", "Žák", "Şişli", "Ağa", "żółć", "Иван")
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def samples(rng: random.Random) -> list[str]:
    name, tiles = "".join(rng.sample(COMMON_CHINESE, rng.randint(2, 3))), rng.sample(COMMON_CHINESE, 4)
    board = " ".join(map(str, rng.sample(range(16), 16)))
    return [
        rng.choice(["h8", "h8i9", "h8i9h9\r\n"]),
        f"{board}\n",
        f"{board.translate(FULL_WIDTH)}\n",
        f"# {name}\n{board}\n",
        "".join(" ".join(rng.sample(tiles, 4)) + "\n" for _ in range(2)),
        f"Piskvorky 15x15, 11:11, 0\n8,8,0\n{name}\nRapfi\n-1\n",
        f'{{"version": 1, "name": "{name}"}}',
        f'{{"version": 1, "name": "{rng.choice(EUROPEAN_NAMES)}"}}',
    ]


def main() -> None:
    started = time.process_time()
    decode(b"h8")
    print(f"the first file, with the import of chardet: {time.process_time() - started:.2f} s")
    for encoding in ("utf-8", "utf-16-le", "gbk"):
        line = "h8i9h9  # 五子棋的开局\n".encode(encoding)
        data, started = line * (MAX_TEXT_BYTES // len(line)), time.process_time()
        decode(data)
        print(f"16 MB of {encoding}: {time.process_time() - started:.2f} s")
    rng = random.Random(0)
    texts = [text for _ in range(100) for text in samples(rng)]
    for encoding in ENCODINGS:
        counts = Counter[str]()
        for text in texts:
            with suppress(UnicodeEncodeError):
                try:
                    counts["right" if decode(text.encode(encoding)) == text.replace("\r", "") else "wrong"] += 1
                except InputError:
                    counts["refused"] += 1
        print(f"{encoding}: {counts['right']} of {counts.total()} right, {counts['refused']} refused")


if __name__ == "__main__":
    main()
