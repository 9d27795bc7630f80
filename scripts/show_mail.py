"""Prints the mail on standard input, and saves its PDF at the path given."""

import email.message
import email.parser
import email.policy
import pathlib
import sys


def main(pdf_path: pathlib.Path) -> None:
    parser = email.parser.BytesParser(policy=email.policy.default)
    message = parser.parsebytes(sys.stdin.buffer.read())
    assert isinstance(message, email.message.EmailMessage)
    for header in ("From", "To", "Subject"):
        print(f"{header}: {message[header]}")
    for part in message.walk():
        if part.get_content_type() == "text/plain":
            print(f"\n{part.get_content()}", end="")
        elif part.get_content_type() == "application/pdf":
            pdf_path.write_bytes(part.get_content())
            print(f"[attached: {part.get_filename()}]")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
