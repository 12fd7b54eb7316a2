"""ANSI/NIST-ITL transactions in the traditional encoding: Types 4, 9 and 14."""

from ridgeline.formats.transactions.prints import read

__all__ = ["read"]
