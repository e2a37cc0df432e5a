"""Two releases of one type: what the first stores, the second reads."""

from chronicle_py.stored.codec import Codec


def stored(value, annotation=None, codec=Codec):
    return codec(annotation or type(value)).store(value, "It")[0]


def reread(value, annotation, codec=Codec):
    """Both ways of loading must agree."""
    reader, raw = codec(annotation), stored(value, codec=codec)
    read = reader.read(raw, "It")
    assert repr(reader.load(raw)) == repr(read)
    return read
