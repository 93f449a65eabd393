import av
import numpy as np
import pytest

from griddojo_agents.recording.video import write_video


@pytest.mark.parametrize("size", [(64, 64), (720, 1280)])
def test_an_mp4_states_its_colour_space_and_has_the_colours_that_were_drawn(size, tmp_path):
    colour = np.array([244, 84, 58])
    write_video(tmp_path / "a.mp4", [np.full((*size, 3), colour, np.uint8)] * 2, 25)
    with av.open(tmp_path / "a.mp4") as container:
        frame, codec = next(container.decode(video=0)), container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 13, 1)
        luma, blue, red = (bytes(plane)[0] for plane in frame.planes)
    # BT.709 in the limited range, from its definition
    y, pb, pr = (luma - 16) / 219, (blue - 128) / 224, (red - 128) / 224
    shown = 255 * np.array([y + 1.5748 * pr, y - 0.1873 * pb - 0.4681 * pr, y + 1.8556 * pb])
    assert shown == pytest.approx(colour, abs=3)
