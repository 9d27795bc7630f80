"""A handler for aiosmtpd that refuses what rules.json in a folder says, and logs to `taken` there what it takes.

A rule's key is a command, such as "MAIL", or "RCPT ADDRESS". Its value is the reply, or "hang up".
"ATTACHED" is the reply to a message with attachments, and "SECOND" to every recipient after a message's first.
"""

import json
import pathlib

from aiosmtpd.smtp import AuthResult


class Fussy:
    def __init__(self, folder):
        self.folder = pathlib.Path(folder)

    @classmethod
    def from_cli(cls, parser, folder):
        return cls(folder)

    def rule(self, server, *keys):
        rules = json.loads((self.folder / "rules.json").read_text()) or {}
        reply = next((rules[key] for key in keys if key in rules), None)
        if reply == "hang up":
            server.transport.abort()
        return reply

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        if "." not in hostname:
            return ["504 5.5.2 need a fully qualified host name"]
        if reply := self.rule(server, "EHLO"):
            return [reply]
        session.host_name = hostname
        if server.transport.get_extra_info("sslcontext") and not any("AUTH" in line for line in responses):
            server._auth_require_tls = False  # aiosmtpd counts only STARTTLS as encryption
            responses.insert(1, "250-AUTH PLAIN")
        return responses

    async def auth_PLAIN(self, server, arguments):
        return AuthResult(success=not self.rule(server, "AUTH"), handled=False)

    async def handle_HELO(self, server, session, envelope, hostname):
        if reply := self.rule(server, "HELO") or "." not in hostname and "504 5.5.2 need a fully qualified host name":
            return reply
        session.host_name = hostname
        return "250 hello"

    async def handle_MAIL(self, server, session, envelope, address, options):
        if reply := self.rule(server, "MAIL"):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self.rule(server, "RCPT " + address, "RCPT", envelope.rcpt_tos and "SECOND" or ""):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        attached = b"application/pdf" in envelope.content
        if reply := self.rule(server, "DATA", attached and "ATTACHED" or ""):
            return reply
        with open(self.folder / "taken", "a") as taken:
            for address in envelope.rcpt_tos:
                print(address.split("@")[0] + ("" if attached else "(bare)"), file=taken)
        return "250 OK"

    async def handle_QUIT(self, server, session, envelope):
        if reply := self.rule(server, "QUIT"):
            return reply
        return "221 Bye"
