from compliance.management.accounts import AccountCommand
from compliance.models import User
from jurybox.access.offboarding import offboard


class Command(AccountCommand):
    help = "End a person's sessions, tokens, grants and leases, and list the arm keys that they saw."

    def act_on(self, user: User) -> str:
        ended = offboard(actor=None, user_id=user.pk)
        lines = [f"{user.email} is offboarded. Tokens: {ended.tokens}, grants: {ended.grants}, leases: {ended.leases}."]
        for key in ended.keys:  # names as literals, so that none holds a terminal's escape
            state = "still in use, so replace it" if key.is_current else "changed since"
            lines.append(f"Saw the key of arm {key.arm.name!r} in project {key.arm.project.name!r}: {state}.")
        lines += [f"Project {project.pk} has no manager left. Use appoint_manager." for project in ended.orphaned]
        return "\n".join(lines)
