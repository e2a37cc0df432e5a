"""What any broker's client needs. The FastStream bindings are in `rabbitmq`, `nats` and `redis`."""

from chronicle_py.brokers.binding import Binding, Unroutable
from chronicle_py.brokers.decoding import Decoder, Delivery
from chronicle_py.brokers.encoding import Encoded, encode
from chronicle_py.brokers.intake import Action, Intake, Verdict

__all__ = ["Action", "Binding", "Decoder", "Delivery", "Encoded", "Intake", "Unroutable", "Verdict", "encode"]
