from harness.models import ArmAgent
from harness.services.agents import set_agent
from tests import factories
from tests.routes.entries import MARKER, Row


def build(world):
    arm = factories.make_arm(world.project, name=f"Scripted {MARKER}")
    world.agent = set_agent(actor=world.users["manager"], arm_id=arm.pk, command=f"echo {MARKER}")


ROWS = {ArmAgent: Row(lambda world: world.agent)}
