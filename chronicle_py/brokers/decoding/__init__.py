"""From anyone's message to a declared class and its context.

`envelopes` finds the body, the id and the type's names; `naming` the class; and `bodies` builds it.
"""

from chronicle_py.brokers.decoding.decoder import Decoded, Decoder
from chronicle_py.brokers.decoding.delivery import Delivery, Source, as_text
from chronicle_py.brokers.decoding.naming import UnknownType
from chronicle_py.brokers.decoding.options import DecoderOptions, IntakeOptions

__all__ = [
    "Decoded",
    "Decoder",
    "DecoderOptions",
    "Delivery",
    "IntakeOptions",
    "Source",
    "UnknownType",
    "as_text",
]
