from experts.services.admission import move_expert, record_move
from experts.services.invitations import invite_expert
from experts.services.proposals import propose_tier_change
from experts.services.tiers import set_tier

__all__ = ["invite_expert", "move_expert", "propose_tier_change", "record_move", "set_tier"]
