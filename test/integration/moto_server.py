"""Serves moto on a free loopback port, and prints its URL."""

import base64
import copy
import logging

from moto.core.config import default_user_config
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.ec2.models.nat_gateways import NatGatewayBackend
from moto.events.utils import EventTemplateParser
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.stepfunctions.models import StateMachine
from werkzeug.serving import make_server

default_user_config["stepfunctions"] = {"execute_state_machine": True}

# StartExecution copies the state machine deeply, earlier executions and their
# locks included, so every one after the first would fail.
StateMachine.__deepcopy__ = lambda self, memo: copy.copy(self)

# DynamoDB counts a binary value by its raw bytes, and moto by their base64 text.
text_size = DynamoType.size
DynamoType.size = lambda self: (
    len(base64.b64decode(self.value)) if self.is_binary() and isinstance(self.value, str) else text_size(self)
)

# A target with no input transformer gets the whole event. moto leaves out the
# account, without which sync rightly believes nothing.
transform = EventTemplateParser.parse
EventTemplateParser.parse = staticmethod(
    lambda input_template, input_paths_map, event: (
        transform(input_template, input_paths_map, event) if input_template else dict(event)
    )
)

# EC2 frees a deleted NAT gateway's interface and disassociates its address. moto
# leaves both, and cleanup rightly stops at an interface that it cannot account for.
mark_deleted = NatGatewayBackend.delete_nat_gateway


def delete_nat_gateway(self, nat_gateway_id):
    gateway = mark_deleted(self, nat_gateway_id)
    for address in self.addresses:
        if address.eni is gateway._eni:
            self.disassociate_address(address=address.public_ip)
    self.enis.pop(gateway._eni.id, None)
    return gateway


NatGatewayBackend.delete_nat_gateway = delete_nat_gateway

logging.getLogger("werkzeug").setLevel(logging.WARNING)
server = make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app), threaded=True)
print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
