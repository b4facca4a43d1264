"""Small files that ask for far more memory or work than their size."""

import io
import struct
import zipfile
from collections.abc import Iterable


def crc(data: bytes, polynomial: int, width: int) -> int:
    value = 0
    for byte in data:
        value ^= byte << (width - 8)
        for _ in range(8):
            value = (value << 1 ^ (polynomial if value >> (width - 1) else 0)) % (1 << width)
    return value


def wav(rate: int, channels: int, size: int) -> bytes:
    """Silence, at eight bits."""
    shape = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels % 2**32, channels, 8)
    return b"RIFF\0\0\0\0WAVEfmt " + shape + b"data" + struct.pack("<I", size) + b"\x80" * size


def flac(rate: int, channels: int, seconds: int) -> bytes:
    """Silence, at three bytes for each 65,535 samples."""
    shape = rate << 44 | (channels - 1) << 41 | 15 << 36
    file = bytearray(b"fLaC\x80\0\0\x22\xff\xff\xff\xff" + bytes(6) + shape.to_bytes(8) + bytes(16))
    for index in range(rate * seconds // 65_535):
        head = (
            bytes([0xFF, 0xF8, 0x70, (channels - 1) << 4 | 8]) + chr(index).encode() + b"\xff\xfe"
        )
        frame = head + bytes([crc(head, 7, 8)]) + bytes(3 * channels)
        file += frame + crc(frame, 0x8005, 16).to_bytes(2)
    return bytes(file)


def mp3(seconds: int, filling: int = 0) -> bytes:
    """Silence, at 8 kHz and 8 kbit/s. Another filling makes frames that cannot be decoded."""
    return (b"\xff\xe3\x18\xc0" + bytes([filling]) * 68) * (seconds * 8000 // 576)


def ogg(pages: Iterable[tuple[int, list[bytes]]]) -> bytes:
    """Each page is the position at its end, and its packets."""
    file = bytearray()
    for index, (position, packets) in enumerate(pages):
        sizes = b"".join(b"\xff" * (len(it) // 255) + bytes([len(it) % 255]) for it in packets)
        head = b"OggS\0" + struct.pack("<BQII", 0 if index else 2, position, 1, index)
        rest = bytes([len(sizes)]) + sizes + b"".join(packets)
        file += head + struct.pack("<I", crc(head + bytes(4) + rest, 0x04C11DB7, 32)) + rest
    return bytes(file)


def opus(seconds: int) -> bytes:
    """Silence, at two bytes for each 120 ms."""
    head = [(0, [b"OpusHead\1\1" + struct.pack("<HIHB", 0, 48_000, 0, 0)])]
    tags = [(0, [b"OpusTags" + bytes(8)])]
    return ogg(
        head + tags + [(end * 48_000, [b"\xfb\x06"] * 250) for end in range(30, seconds, 30)]
    )


def vorbis() -> bytes:
    """256 codebooks of 16 MiB each, and then the least that makes a header."""
    book = [(0x564342, 24), (31, 16), (1 << 17, 24), (1, 1), (16, 5), (1 << 17, 18)]
    book += [(1, 4), (0, 64), (0, 4), (0, 1), (0, 1)]
    times = [(0, 6), (0, 16)]
    floors = [(0, 6), (1, 16), (0, 5), (0, 2), (8, 4)]
    residues = [(0, 6), (0, 16), (0, 72), (0, 6), (0, 8), (0, 4)]
    mappings = [(0, 6), (0, 16), (0, 4), (0, 24)]
    modes = [(0, 6), (0, 41), (1, 1)]
    fields = [(255, 8)] + book * 256 + times + floors + residues + mappings + modes
    bits = "".join(f"{value:0{width}b}" for value, width in reversed(fields))
    setup = b"\5vorbis" + int(bits, 2).to_bytes((len(bits) + 7) // 8, "little")
    head = b"\1vorbis" + struct.pack("<IBI12xBB", 0, 1, 8000, 0x88, 1)
    return ogg([(0, [head]), (0, [b"\3vorbis" + bytes(8) + b"\1", setup]), (128, [b"\0", b"\0"])])


def mp4() -> bytes:
    """Five thousand tracks that all list the same four megabytes."""

    def atom(name: bytes, *parts: bytes) -> bytes:
        return struct.pack(">I", 8 + sum(map(len, parts))) + name + b"".join(parts)

    def words(*values: int) -> bytes:
        return struct.pack(f">{len(values)}I", *values)

    size = 4 << 20
    entry = atom(b".mp3", words(0, 1, 0, 0, 1 << 16 | 16, 0, 8000 << 16))
    table = [
        atom(b"stsd", words(0, 1), entry),
        atom(b"stts", words(0, 1, 1, 1)),
        atom(b"stsc", words(0, 1, 1, 1, 1)),
        atom(b"stsz", words(0, size, 1)),
        atom(b"stco", words(0, 1, 24)),
    ]
    media = [
        atom(b"mdhd", words(0, 0, 0, 8000, 8000, 0)),
        atom(b"hdlr", words(0, 0), b"soun", bytes(13)),
        atom(b"minf", atom(b"smhd", bytes(8)), atom(b"stbl", *table)),
    ]
    track = atom(b"trak", atom(b"tkhd", words(0, 0, 0, 1), bytes(68)), atom(b"mdia", *media))
    movie = atom(b"moov", atom(b"mvhd", words(0, 0, 0, 8000, 8000), bytes(80)), track * 5000)
    return atom(b"ftyp", b"M4A ", bytes(4)) + atom(b"mdat", bytes(size)) + movie


def zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def aliases() -> str:
    """A scenario of a billion steps."""
    lines = ["steps:", "- &a0 {say: hello}"]
    for level in range(1, 10):
        lines += [f"- &a{level} {{repeat: {{times: 1, steps: [{f'*a{level - 1}, ' * 10}]}}}}"]
    return "\n".join(lines)
