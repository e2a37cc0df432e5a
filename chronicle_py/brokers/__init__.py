"""What any broker's client needs. Each FastStream binding is in a module named for its broker."""

from chronicle_py.brokers.binding import Binding, Unroutable
from chronicle_py.brokers.decoding import Decoded, Decoder, Delivery, IntakeOptions, Source, UnknownType
from chronicle_py.brokers.encoding import Encoded, encode
from chronicle_py.brokers.intake import Action, Intake, Verdict

__all__ = [
    "Action",
    "Binding",
    "Decoded",
    "Decoder",
    "Delivery",
    "Encoded",
    "Intake",
    "IntakeOptions",
    "Source",
    "UnknownType",
    "Unroutable",
    "Verdict",
    "encode",
]
